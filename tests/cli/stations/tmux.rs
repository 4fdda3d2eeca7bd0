//! kitchen inside tmux, beside the same program in tmux alone. Each test skips without its tools.

use super::Kitchen;
use crate::support::{Outcome, PATIENCE, wait_until, write};

/// A tmux server with one program in two sessions: `bare`, and `inside` under `kitchen attach`.
struct Pair(Kitchen);

impl Pair {
    /// In `script`, `$SIDE` is the session's name.
    fn open(tools: &[&str], script: &str, prepare: impl FnOnce(&Kitchen)) -> Option<Self> {
        let kitchen = Kitchen::new();
        for tool in ["tmux"].iter().chain(tools) {
            let mut find = kitchen.sandbox.command("sh", &kitchen.repo);
            if !find.args(["-c", r#"command -v "$0""#, tool]).output().unwrap().status.success() {
                eprintln!("skipped: {tool} is not installed");
                return None;
            }
        }
        prepare(&kitchen);
        let settings = "set -g status off\nset -s extended-keys on\nset -s escape-time 0\n";
        write(kitchen.sandbox.home.join(".tmux.conf"), settings);
        let program = |side| format!("export SIDE={side} TERM=xterm-256color; {script}");
        kitchen
            .run(&[
                "station",
                "open",
                "it",
                "--size",
                "60x16",
                "--",
                "sh",
                "-c",
                &program("inside"),
            ])
            .ok();
        let pair = Self(kitchen);
        for (side, command) in [("bare", &*program("bare")), ("inside", "exec kitchen attach it")] {
            pair.tmux(&["new-session", "-d", "-x60", "-y16", "-s", side, "sh", "-c", command]).ok();
        }
        wait_until("kitchen to attach", || {
            pair.tmux(&["display", "-p", "-t", "inside", "#{alternate_on}"]).stdout.trim() == "1"
        });
        Some(pair)
    }

    fn tmux(&self, args: &[&str]) -> Outcome {
        let mut tmux = self.0.sandbox.command("tmux", &self.0.repo);
        tmux.arg("-uS").arg(self.0.sandbox.root.join("tmux")).args(args).output().unwrap().into()
    }

    fn press(&self, keys: &[&str]) {
        for side in ["bare", "inside"] {
            self.tmux(&[&["send-keys", "-t", side], keys].concat()).ok();
        }
    }

    fn screen(&self, side: &str) -> String {
        self.tmux(&["capture-pane", "-p", "-t", side]).ok().stdout
    }

    /// Waits until both sides show the same, with `text` in it.
    #[track_caller]
    fn agree_on(&self, text: &str) {
        let start = std::time::Instant::now();
        wait_until(text, || {
            let (bare, inside) = (self.screen("bare"), self.screen("inside"));
            assert!(start.elapsed() < PATIENCE / 2, "{text:?}; tmux:\n{bare}\nkitchen:\n{inside}");
            bare == inside && bare.contains(text)
        });
    }

    fn file(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.repo.join(name)).unwrap_or_default()
    }
}

impl Drop for Pair {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}

#[test]
fn seeded_keys_reach_the_program_as_they_do_in_tmux() {
    let script = "stty raw -echo; : > $SIDE; exec cat >> $SIDE";
    let Some(pair) = Pair::open(&[], script, |_| {}) else { return };
    wait_until("both programs", || {
        ["bare", "inside"].iter().all(|it| pair.0.repo.join(it).exists())
    });
    let names = "a Z 7 é Ж 構 Space Enter Tab BTab BSpace Escape Up Down Left Right IC DC PPage NPage F1 F3 F5 \
                 F12 C-a C-h C-j C-z C-Space C-_ M-b M-B M-. M-Enter M-BSpace C-Left S-Up C-DC S-F5";
    let (names, mut dice) = (Vec::from_iter(names.split(' ')), fastrand::Rng::with_seed(17));
    let keys: Vec<&str> = (0..400).map(|_| names[dice.usize(..names.len())]).collect();
    pair.press(&[&keys[..], &["Space", "!"]].concat());
    wait_until("the last key", || ["bare", "inside"].iter().all(|it| pair.file(it).ends_with('!')));
    assert_eq!(pair.file("inside"), pair.file("bare"));
}

#[test]
fn seeded_text_drawn_over_other_text_shows_as_it_does_in_tmux() {
    let words =
        ["plain", "構造", "ｶﾞｷﾞ", "e\u{301}", "🚀", "한글", "কা", "so\u{ad}ft", "─┼─", "\x1b[K", "لا"];
    let mut dice = fastrand::Rng::with_seed(17);
    let mut page = |number| {
        let mut row = |row| {
            let text: String =
                (0..dice.usize(..9)).map(|_| words[dice.usize(..words.len())]).collect();
            format!(
                "\x1b[{row}H\x1b[{}m{}{text}\x1b[m|\x1b[K",
                30 + dice.u8(..8),
                ".".repeat(dice.usize(..4))
            )
        };
        (1..16).map(&mut row).collect::<String>() + &format!("\x1b[16Hpage {number}")
    };
    let prepare =
        |kitchen: &Kitchen| (0..8).for_each(|n| write(kitchen.repo.join(n.to_string()), page(n)));
    let script = "stty -echo; while read page; do cat $page; done";
    let Some(pair) = Pair::open(&[], script, prepare) else { return };
    for number in 0..8 {
        pair.press(&[&number.to_string(), "Enter"]);
        pair.agree_on(&format!("page {number}"));
    }
}

/// This tmux may draw the emoji in one column or in two. What follows stays in its own.
#[test]
fn an_emoji_that_terminals_measure_differently_shifts_nothing() {
    let script = "stty -echo; printf abcdefgh; read go; printf '\\r⚠\u{fe0f}SHIFT'; exec cat";
    let Some(pair) = Pair::open(&[], script, |_| {}) else { return };
    wait_until("the text", || pair.screen("inside").contains("abcdefgh"));
    pair.press(&["Enter"]);
    wait_until("the row", || {
        pair.screen("inside").replace(' ', "").starts_with("⚠\u{fe0f}SHIFTh\n")
    });
}

fn menu(kitchen: &Kitchen) {
    let dishes = (1..=200).map(|number| format!("dish {number} 構 café\n"));
    write(kitchen.repo.join("menu"), dishes.collect::<String>());
}

#[test]
fn vim_edits_as_it_does_in_tmux() {
    let Some(pair) = Pair::open(&["vim"], "exec vim -u NONE -N -n menu", menu) else { return };
    pair.press(&["5", "0", "G", "A", " and tea"]);
    pair.agree_on("INSERT");
    // Read together with the next key, it would be Alt.
    pair.press(&["Escape"]);
    wait_until("normal mode", || {
        ["bare", "inside"].iter().all(|it| !pair.screen(it).contains("INSERT"))
    });
    pair.agree_on("dish 50 構 café and tea");
    pair.press(&["C-f", "Down", "d", "d", "C-w", "v", "O", "soup", "Escape"]);
    pair.agree_on("soup");
}

#[test]
fn less_pages_as_it_does_in_tmux() {
    let Some(pair) = Pair::open(&["less"], "exec less menu", menu) else { return };
    pair.press(&["NPage", "Down", "/dish 120", "Enter"]);
    pair.agree_on("dish 130");
}

#[test]
fn fzf_picks_as_it_does_in_tmux() {
    let script = "fzf < menu > $SIDE; exec cat";
    let Some(pair) = Pair::open(&["fzf"], script, menu) else { return };
    wait_until("fzf", || {
        pair.screen("bare").contains("200/200") && pair.0.capture("it").contains("200/200")
    });
    pair.press(&["'19"]);
    pair.agree_on("12/200");
    pair.press(&["Up", "Enter"]);
    wait_until("both picks", || ["bare", "inside"].iter().all(|it| pair.file(it).ends_with('\n')));
    assert_eq!(pair.file("inside"), pair.file("bare"));
}
