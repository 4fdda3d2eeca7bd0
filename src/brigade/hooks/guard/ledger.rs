//! Blocks writes that would put a ledger where nothing reads it, or lose one.

use std::path::{Path, PathBuf};

use super::arguments::{has_flag, matches, operands, split};
use super::find::Find;
use super::{Block, Folder, script_of};
use crate::brigade::hooks::ToolCall;
use crate::system::disk;
use crate::system::git::layout::{self, checkout_around};
use crate::system::shell::{Command, RedirectKind, Word};
use crate::tasks::ledger::{self, FILE as LEDGER};

const TITLE: &str = "# task ledger";
const SUBJECTS: [&str; 6] =
    ["ledger", ".claude", "rm -", "git clean", "git stash", "worktree remove"];

pub fn check(call: &ToolCall, mut folder: Folder) -> Result<(), Block> {
    if matches!(call.tool_name.as_str(), "Write" | "Edit" | "MultiEdit") {
        let file = call.text("file_path").ok_or_else(|| Block::failed("it names no file"))?;
        let write = call.text("content").map_or(Write::Part, Write::Whole);
        return Guard { folder: &folder }.write(&Word::literal(file), write);
    }
    let commands = script_of(call, &SUBJECTS)?.commands;
    for (index, command) in commands.iter().enumerate() {
        folder.reach(command);
        Guard { folder: &folder }.command(command, commands.get(index + 1))?;
        folder.follow(command);
    }
    Ok(())
}

#[derive(Clone, Copy)]
enum Write<'a> {
    /// Keeps the rest of the file.
    Part,
    /// Replaces the file with this text, which is empty where the call does not show it.
    Whole(&'a str),
}

struct Guard<'a> {
    folder: &'a Folder,
}

impl Guard<'_> {
    fn command(&self, command: &Command, next: Option<&Command>) -> Result<(), Block> {
        let whole = Write::Whole(command.input().map_or("", |input| &input.text));
        for redirect in &command.redirects {
            match redirect.kind {
                RedirectKind::Overwrite => self.write(&redirect.target, whole)?,
                RedirectKind::Append => self.write(&redirect.target, Write::Part)?,
                _ => {}
            }
        }
        let files = operands(command.arguments());
        let write_to = |option: &[&str]| {
            let (outputs, _) = split(command.arguments(), option);
            outputs.iter().try_for_each(|file| self.write(file, whole))
        };
        match command.program().unwrap_or_default() {
            "rm" | "unlink" | "shred" | "trash" | "truncate" | "rimraf" => {
                files.iter().try_for_each(|file| self.remove(file))
            }
            "npx" | "bunx" if command.has_argument("rimraf") => {
                files.iter().try_for_each(|file| self.remove(file))
            }
            "tee" if has_flag(command.arguments(), 'a', "--append") => {
                files.iter().try_for_each(|file| self.write(file, Write::Part))
            }
            "tee" => files.iter().try_for_each(|file| self.write(file, whole)),
            "touch" => files.iter().try_for_each(|file| self.write(file, Write::Part)),
            "dd" => write_to(&["of"]),
            "curl" | "sort" => write_to(&["-o", "--output"]),
            "wget" => write_to(&["-O", "--output-document"]),
            program @ ("cp" | "ln" | "install" | "mv") => {
                let (folders, mut sources) =
                    split(command.arguments(), &["-t", "--target-directory"]);
                let Some(target) = folders.last().or_else(|| sources.pop()) else { return Ok(()) };
                if program == "mv" {
                    sources.iter().try_for_each(|source| self.remove(source))?;
                }
                self.copy(&sources, target)
            }
            "rsync" => self.rsync(command.arguments()),
            "find" => self.find(command.arguments(), next.is_some_and(removes_its_input)),
            "git" => self.git(command.arguments()),
            _ => Ok(()),
        }
    }

    fn write(&self, file: &Word, write: Write) -> Result<(), Block> {
        let Some(path) = self.folder.path(file) else {
            let replaces = matches!(write, Write::Whole(_)) && file.text.ends_with(LEDGER);
            return if replaces { Err(overwrites(Path::new(&file.text))) } else { Ok(()) };
        };
        if !is_ledger(&path, write) {
            return Ok(());
        }
        let checkout = checkout_around(&path).filter(|checkout| checkout.join(LEDGER) == path);
        let worktree =
            self.folder.current().and_then(checkout_around).filter(|here| is_linked(here));
        let is_at_home = match (checkout, worktree) {
            (Some(checkout), Some(worktree)) => checkout == worktree,
            (Some(checkout), None) => is_linked(checkout) || path.exists(),
            (None, _) => false,
        };
        if !is_at_home {
            let advice =
                worktree.map_or("start a task with `kitchen task new`".into(), |worktree| {
                    format!(
                        "this task's is {}, and `kitchen task` edits it",
                        worktree.join(LEDGER).display()
                    )
                });
            return Err(Block(format!(
                "{} is the wrong place for this ledger: {advice}",
                path.display()
            )));
        }
        let (Write::Whole(new), Some(checkout), true) = (write, checkout, path.exists()) else {
            return Ok(());
        };
        let old = ledger::read_text(checkout).map_err(Block::failed)?;
        let is_kept = |heading: &str| new.lines().any(|line| line.trim() == heading.trim());
        let is_heading = |line: &&str| line.starts_with("# ") || line.starts_with("## ");
        let keeps_all = old.lines().filter(is_heading).all(is_kept);
        if keeps_all { Ok(()) } else { Err(overwrites(&path)) }
    }

    /// A copy over a ledger, or of one into another `.claude` folder. A backup elsewhere is fine.
    fn copy(&self, sources: &[&Word], target: &Word) -> Result<(), Block> {
        let into_folder = target.text.ends_with('/')
            || self.folder.path(target).is_some_and(|path| path.is_dir());
        sources.iter().try_for_each(|source| {
            let mut file = target.clone();
            if into_folder {
                file.text =
                    format!("{}/{}", file.text, source.text.rsplit('/').next().unwrap_or_default());
            }
            self.write(&file, Write::Whole(""))
        })
    }

    /// Mirroring a folder's contents deletes whatever else the target holds.
    fn rsync(&self, arguments: &[Word]) -> Result<(), Block> {
        let (excluded, files) = split(arguments, &["--exclude"]);
        let has = |start| arguments.iter().any(|word| word.text.starts_with(start));
        let mirrors = has("--del") && !has_flag(arguments, 'n', "--dry-run") && !spares(&excluded);
        match files.as_slice() {
            [source, target] if mirrors && source.text.ends_with('/') => self.remove(target),
            _ => Ok(()),
        }
    }

    fn remove(&self, file: &Word) -> Result<(), Block> {
        let Some(path) = self.folder.path(file) else {
            let text = file.text.trim_end_matches(['/', '*']);
            let names_one = text.ends_with(LEDGER) || text.ends_with(".claude");
            return if names_one { Err(loses(Path::new(&file.text))) } else { Ok(()) };
        };
        self.ledgers_under(file, &path).next().map_or(Ok(()), |ledger| Err(loses(&ledger)))
    }

    /// The ledgers at or below `path`, which is what `file` names.
    fn ledgers_under(&self, file: &Word, path: &Path) -> impl Iterator<Item = PathBuf> {
        self.ledgers_near(path).into_iter().filter(move |ledger| {
            ledger.starts_with(path) || (!file.is_literal && glob_reaches(path, ledger))
        })
    }

    /// The ledgers of the repositories around `path` and around the current folder.
    fn ledgers_near(&self, path: &Path) -> Vec<PathBuf> {
        let known =
            [Some(path), self.folder.current()].into_iter().flatten().filter_map(checkout_around);
        let all = known
            .filter_map(|known| Some(layout::checkouts(&layout::common_dir_of(known)?, known)));
        all.flatten()
            .map(|checkout| checkout.join(LEDGER))
            .filter(|ledger| ledger.is_file())
            .collect()
    }

    /// A `find` that deletes a ledger or a folder above one, or hands it to what does.
    fn find(&self, arguments: &[Word], output_is_removed: bool) -> Result<(), Block> {
        let find = Find::new(arguments, output_is_removed);
        for root in find.roots() {
            let Some(path) = self.folder.path(&root) else {
                if find.removes(Path::new(&root.text), Path::new("ledger.md")) {
                    self.remove(&root)?;
                }
                continue;
            };
            let is_removed = |ledger: &PathBuf| {
                let below: PathBuf = ledger.iter().skip(path.iter().count()).collect();
                find.removes(Path::new(&root.text), &below)
            };
            if let Some(ledger) = self.ledgers_under(&root, &path).find(is_removed) {
                return Err(loses(&ledger));
            }
        }
        Ok(())
    }

    fn git(&self, arguments: &[Word]) -> Result<(), Block> {
        let Some((verb, rest)) = arguments.split_first() else { return Ok(()) };
        let files = operands(rest);
        let here = Word::literal(".");
        match verb.text.as_str() {
            "-C" => {
                let Some((target, rest)) = rest.split_first() else { return Ok(()) };
                let words = vec![Word::literal("cd"), target.clone()];
                let mut folder = self.folder.clone();
                folder.follow(&Command { words, ..Command::default() });
                Guard { folder: &folder }.git(rest)
            }
            "-c" => self.git(rest.get(1..).unwrap_or_default()),
            // The ledger is an ignored file, which only these forms touch.
            "clean" if has_flag(rest, 'x', "-x") || has_flag(rest, 'X', "-X") => {
                let (excluded, files) = split(rest, &["-e", "--exclude"]);
                // To `-X`, an excluded pattern is one more to remove.
                let is_spared = spares(&excluded) && !has_flag(rest, 'X', "-X");
                match files.as_slice() {
                    _ if is_spared || has_flag(rest, 'n', "--dry-run") => Ok(()),
                    [] => self.remove_own(&here),
                    files => files.iter().try_for_each(|file| self.remove_own(file)),
                }
            }
            "stash" if rest.first().is_some_and(|action| action.text == "list") => Ok(()),
            "stash" if has_flag(rest, 'a', "--all") => self.remove_own(&here),
            "worktree" if rest.first().is_some_and(|action| action.text == "remove") => {
                files.iter().skip(1).try_for_each(|worktree| self.remove_worktree(worktree))
            }
            option if option.starts_with('-') => self.git(rest),
            _ => Ok(()),
        }
    }

    /// A removal that stays within one checkout.
    fn remove_own(&self, file: &Word) -> Result<(), Block> {
        let Some(path) = self.folder.path(file) else { return Ok(()) };
        let ledger = checkout_around(&path).map(|checkout| checkout.join(LEDGER));
        match ledger.filter(|ledger| ledger.is_file() && ledger.starts_with(&path)) {
            Some(ledger) => Err(Block(format!(
                "this would lose the ledger {}, which git ignores; leave .claude out of it, as `git clean -x -e .claude` does",
                ledger.display()
            ))),
            None => Ok(()),
        }
    }

    /// git takes a worktree's path, or just the end of it.
    fn remove_worktree(&self, worktree: &Word) -> Result<(), Block> {
        self.remove(worktree)?;
        let ledgers = self.folder.current().map(|here| self.ledgers_near(here));
        let ending = Path::new(&worktree.text).join(LEDGER);
        let named = ledgers.into_iter().flatten().find(|ledger| ledger.ends_with(&ending));
        named.map_or(Ok(()), |ledger| Err(loses(&ledger)))
    }
}

/// Whether the file is meant as a task's ledger, unlike an accounting app's `docs/ledger.md`.
fn is_ledger(path: &Path, write: Write) -> bool {
    let name = disk::name_of(path).to_lowercase();
    let is_in_claude = path.parent().is_some_and(|folder| folder.ends_with(".claude"));
    let title = |text: &str| text.trim_start().lines().next().unwrap_or_default().to_lowercase();
    let has_title = matches!(write, Write::Whole(text) if title(text).starts_with(TITLE));
    (is_in_claude && name == "ledger.md")
        || (has_title && (is_in_claude || name.contains("ledger")))
}

fn removes_its_input(command: &Command) -> bool {
    command.is_piped && command.program() == Some("xargs") && command.has_argument("rm")
}

/// Whether one of these patterns keeps the ledger out of a removal.
fn spares(patterns: &[Word]) -> bool {
    let covers = |pattern: &Word| {
        let pattern = pattern.text.trim_end_matches("/**").trim_matches('/');
        [".claude", "ledger.md", LEDGER].iter().any(|ours| matches(pattern, ours))
    };
    patterns.iter().any(covers)
}

fn is_linked(checkout: &Path) -> bool {
    checkout.join(".git").is_file()
}

/// Whether the shell would expand `glob` to `file` or a folder above it.
fn glob_reaches(glob: &Path, file: &Path) -> bool {
    glob.iter().count() <= file.iter().count()
        && glob.iter().zip(file).all(|(pattern, name)| {
            let (pattern, name) = (pattern.to_string_lossy(), name.to_string_lossy());
            let is_hidden = name.starts_with('.') && !pattern.contains('.');
            pattern == name || (!is_hidden && matches(&pattern, &name))
        })
}

fn overwrites(ledger: &Path) -> Block {
    Block(format!(
        "this would overwrite the ledger {}; change it with `kitchen task`",
        ledger.display()
    ))
}

fn loses(ledger: &Path) -> Block {
    Block(format!(
        "this would lose the ledger {}; `kitchen task retire` removes a task and archives its ledger",
        ledger.display()
    ))
}
