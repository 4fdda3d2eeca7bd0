//! Whose usage it is, when it was, and how long it took.

use std::fs;

use serde_json::json;

use super::logs::{Chat, append, column, entry, prompt, report, usage, with};
use crate::support::{Sandbox, write};

#[test]
fn logs_of_several_batches_are_each_filed_under_their_repository() {
    let sandbox = Sandbox::new();
    let [shop, mill] = ["shop", "mill"].map(|name| sandbox.repo(name, &[("src/a", "")]));
    let gone = sandbox.root.join("gone");
    for (at, folder) in [&shop, &shop, &gone, &mill].into_iter().enumerate() {
        let chat = Chat::new(&sandbox, &at.to_string(), folder.join("src"));
        chat.reply("10:00", 1 << at);
        append(&chat.path, format!("{}\n", " ".repeat(32 << 20)));
    }
    let expected = [(shop, 3), (mill, 8), (gone.join("src"), 4)];
    let expected = expected.map(|(path, tokens)| (path.display().to_string(), json!(tokens)));
    assert_eq!(
        column(&sandbox, "--by repo", "output_tokens"),
        json!(serde_json::Map::from_iter(expected))
    );
}

#[test]
fn a_worktree_stays_its_repository_s_after_it_is_removed() {
    let sandbox = Sandbox::new();
    let shop = sandbox.repo("shop", &[("src/a", "")]);
    let worktree = sandbox.root.join("far-away");
    sandbox.git(&shop, &["worktree", "add", "--quiet", "../far-away"]);
    Chat::new(&sandbox, "main", shop.join("src")).reply("10:00", 1);
    Chat::new(&sandbox, "linked", &worktree).reply("10:00", 2);
    Chat::new(&sandbox, "long gone", shop.join(".worktrees/old/src")).reply("10:00", 4);
    Chat::new(&sandbox, "look-alike", sandbox.root.join("shop-2")).reply("10:00", 100);
    assert_eq!(column(&sandbox, "--by client", "output_tokens"), json!({"unassigned": 107}));

    sandbox.git(&shop, &["worktree", "remove", "../far-away"]);
    Chat::new(&sandbox, "read late", worktree.join("src")).reply("10:00", 8);
    sandbox.configure(&entry(&shop, "Acme"));
    assert_eq!(
        column(&sandbox, "--by client", "output_tokens"),
        json!({"Acme": 15, "unassigned": 100})
    );
    assert_eq!(
        column(&sandbox, "--by repo --client acme", "output_tokens"),
        json!({shop.to_str().unwrap(): 15})
    );
    assert_eq!(
        column(&sandbox, "--by task", "output_tokens"),
        json!({"shop/far-away": 10, "shop/old": 4, "none": 101})
    );
    usage(&sandbox, "--client Acne").exits(2).says("did you mean `Acme`?");
}

#[test]
fn a_worktree_deleted_by_hand_is_still_known_to_git() {
    let sandbox = Sandbox::new();
    let shop = sandbox.repo("shop", &[]);
    sandbox.git(&shop, &["worktree", "add", "--quiet", "../gone"]);
    fs::remove_dir_all(sandbox.root.join("gone")).unwrap();
    sandbox.configure(&entry(&shop, "Acme"));
    Chat::new(&sandbox, "c", sandbox.root.join("gone/src")).reply("10:00", 1);
    assert_eq!(column(&sandbox, "--by client", "output_tokens"), json!({"Acme": 1}));
}

#[test]
fn the_nearest_entry_wins_and_letter_case_makes_no_second_client() {
    let sandbox = Sandbox::new();
    sandbox
        .configure(&(entry("/c", "Acme") + &entry("/c/theirs", "Globex") + &entry("/d", "ACME ")));
    for (folder, output) in [("/c/app", 1), ("/c/theirs/app", 2), ("/d", 4)] {
        Chat::new(&sandbox, &output.to_string(), folder).reply("10:00", output);
    }
    assert_eq!(column(&sandbox, "--by client", "output_tokens"), json!({"Acme": 5, "Globex": 2}));
}

#[test]
fn days_weeks_months_and_blocks_follow_the_zone() {
    let mut sandbox = Sandbox::new();
    let chat = Chat::new(&sandbox, "c", "/w");
    // Midnight in Kathmandu is at 18:15 UTC.
    chat.reply("2026-05-31T18:14:59Z", 1).reply("2026-05-31T18:15:00Z", 2);
    chat.reply("2026-05-31T22:59:59Z", 4).reply("2026-05-31T23:30:00Z", 8);
    let output = |sandbox: &Sandbox, args| column(sandbox, args, "output_tokens");
    assert_eq!(
        output(&sandbox, "--by block"),
        json!({"2026-05-31T18:00:00Z": 7, "2026-05-31T23:00:00Z": 8})
    );
    assert_eq!(
        output(&sandbox, "--by Month --timezone asia/kathmandu"),
        json!({"2026-05": 1, "2026-06": 14})
    );
    sandbox.set_env("TZ", "Asia/Kathmandu");
    assert_eq!(output(&sandbox, "--by week"), json!({"2026-05-25": 1, "2026-06-01": 14}));
    assert_eq!(output(&sandbox, "--until 2026-05"), json!({"2026-05-31": 1}));
    assert_eq!(output(&sandbox, "--since 20260601 --until 2026-06-01"), json!({"2026-06-01": 14}));
    usage(&sandbox, "--since 2026-06 --until 2026-05").exits(2).says("is after");
    usage(&sandbox, "--timezone Europe/Pariss").exits(2).says("Europe/Paris");
}

#[test]
fn parallel_conversations_share_the_person_s_time_and_add_up_the_agents() {
    let sandbox = Sandbox::new();
    let clients = entry("/a", "A") + &entry("/b", "B");
    sandbox.configure(&clients);
    Chat::new(&sandbox, "a", "/a")
        .prompt("10:00")
        .reply("10:09", 1)
        .prompt("10:10")
        .reply("10:19", 1);
    Chat::new(&sandbox, "b", "/b")
        .prompt("10:04")
        .reply("10:19", 1)
        .prompt("10:40")
        .reply("12:00", 1);
    let minutes = |a: u64, b: u64| json!({"A": a * 60, "B": b * 60});
    assert_eq!(column(&sandbox, "--by client", "person_seconds"), minutes(2 + 6, 4 + 2));
    assert_eq!(column(&sandbox, "--by client", "agent_seconds"), minutes(9 + 9, 15));
    assert_eq!(column(&sandbox, "--by client --client A", "person_seconds"), json!({"A": 8 * 60}));
    sandbox.configure(&format!("[usage]\nidle_gap = \"30m\"\nlead_in = \"0s\"\n{clients}"));
    assert_eq!(column(&sandbox, "--by client", "person_seconds"), minutes(6, 4 + 30));
}

#[test]
fn only_what_a_person_typed_is_a_prompt() {
    let sandbox = Sandbox::new();
    let typed = [
        prompt("Fix it."),
        prompt(json!([{"type": "text", "text": "See this."}, {"type": "image"}])),
        with(prompt("And this."), json!({"promptSource": "queued"})),
    ];
    let others = [
        prompt(json!([{"type": "tool_result", "content": "ok"}])),
        prompt(json!([{"type": "text", "text": "[Request interrupted by user]"}])),
        prompt("<command-name>/clear</command-name>"),
        with(prompt("go"), json!({"promptSource": "sdk"})),
        with(prompt("go"), json!({"entrypoint": "sdk-cli"})),
        with(prompt("done"), json!({"origin": {"kind": "task-notification"}})),
        with(prompt("a brief"), json!({"isSidechain": true})),
        with(prompt("a caveat"), json!({"isMeta": true})),
        with(prompt("a summary"), json!({"isCompactSummary": true})),
    ];
    let chat = Chat::new(&sandbox, "c", "/w");
    for (minute, line) in typed.into_iter().chain(others).enumerate() {
        chat.add(&format!("10:{minute:02}"), line);
    }
    fs::copy(&chat.path, chat.path.with_file_name("fork.jsonl")).unwrap();
    assert_eq!(report(&sandbox, "--by client")["rows"][0]["prompts"], 3);
}

#[test]
fn commits_are_the_person_s_own_and_a_picked_or_cloned_copy_counts_once() {
    let sandbox = Sandbox::new();
    let shop = sandbox.repo("shop", &[]);
    let commit =
        |more: &[&str]| sandbox.git(&shop, &[&["commit", "-q", "--allow-empty"], more].concat());
    sandbox.git(&shop, &["branch", "copy"]);
    commit(&["-m", "Too early", "--date=2020-08-31T23:00:00Z"]);
    commit(&["-m", "Another's", "--date=2020-09-02T10:00:00Z", "--author=O <latest@example.com>"]);
    commit(&["-m", "Mine", "--date=2020-09-03T10:00:00Z"]);
    sandbox.git(&shop, &["switch", "-q", "copy"]);
    sandbox.git(&shop, &["cherry-pick", "--allow-empty", "main"]);
    sandbox.git(&sandbox.root, &["clone", "-q", "shop", "clone"]);
    let clone = sandbox.root.join("clone");
    sandbox.configure(&(entry(&shop, "Acme") + &entry(&clone, "Acme") + &entry("/gone", "Globex")));
    Chat::new(&sandbox, "c", "/gone").reply("2020-09-03T10:00:00Z", 1);
    assert_eq!(
        column(&sandbox, "--by client --since 2020-09 --until 2020-09", "commits"),
        json!({"Acme": 1, "Globex": null})
    );
    Chat::new(&sandbox, "d", &shop).reply("2020-09-03T11:00:00Z", 1);
    sandbox.kitchen(&shop, &["usage", "--by", "client", "--until", "2020-09"]).ok().says(" 2+ ");
    write(clone.join(".git/config"), "[broken");
    assert_eq!(column(&sandbox, "--by client", "commits"), json!({"Acme": null, "Globex": null}));
}
