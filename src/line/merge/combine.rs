//! Putting one change on top of another commit, with no checkout.

use std::path::{Path, PathBuf};

use crate::line::judge::Scope;
use crate::model::Sha;
use crate::system::git::texts::{Edit, edits};
use crate::system::git::{GitError, Merged, Repo};

/// What one commit changes from another, whatever history lies between them.
#[derive(Clone, Copy, Debug)]
pub struct Change<'a> {
    pub from: &'a Sha,
    pub to: &'a Sha,
}

impl Change<'_> {
    /// The files of `onto` with this change. In `shared` files, lines that meet are all kept.
    pub fn onto(self, repo: &Repo, onto: &Sha, shared: &Scope) -> Result<Merged, GitError> {
        let Merged { mut tree, conflicts } = repo.apply_change(self.from, self.to, onto)?;
        let mut left = Vec::new();
        for path in conflicts {
            let lines = shared.covers(&path).then(|| self.lines_in(repo, &path, onto));
            match lines.transpose()?.flatten() {
                Some(lines) => tree = repo.with_file(&tree, &path, &lines)?,
                None => left.push(path),
            }
        }
        Ok(Merged { tree, conflicts: left })
    }

    fn lines_in(self, repo: &Repo, path: &Path, onto: &Sha) -> Result<Option<Vec<u8>>, GitError> {
        let before = repo.file_at(self.from, path)?.unwrap_or_default();
        let sides = repo.file_at(self.to, path)?.zip(repo.file_at(onto, path)?);
        Ok(sides.and_then(|(after, target)| replay_lines(&before, &after, &target)))
    }
}

pub fn names(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| path.display().to_string()).collect()
}

/// `target` with the lines that `after` added to `before`, and without those that it removed.
///
/// git's own union would bring back a neighbouring line that the target has changed. It is `None`
/// if a line to remove is no longer there.
fn replay_lines(before: &[u8], after: &[u8], target: &[u8]) -> Option<Vec<u8>> {
    fn lines(text: &[u8]) -> Vec<&[u8]> {
        let lines = text.split_inclusive(|byte| *byte == b'\n');
        lines.map(|line| line.strip_suffix(b"\n").unwrap_or(line)).collect()
    }
    let (before, after, target) = (lines(before), lines(after), lines(target));
    // Where each line of `before` now is or would be, and whether it is still there.
    let (mut places, mut kept_from) = (Vec::new(), 0);
    for Edit { old, new } in edits(&before, &target) {
        places.extend((kept_from..new.start).map(|place| (place, true)));
        places.resize(old.end, (new.end, false));
        kept_from = new.end;
    }
    places.extend((kept_from..target.len()).map(|place| (place, true)));
    places.push((target.len(), false));
    let mut added = vec![Vec::new(); target.len() + 1];
    let mut kept: Vec<Option<&[u8]>> = target.iter().copied().map(Some).chain([None]).collect();
    for Edit { old, new } in edits(&before, &after) {
        added[places[old.start].0].extend(&after[new]);
        for (place, is_there) in &places[old] {
            is_there.then(|| kept[*place] = None)?;
        }
    }
    let lines = added.into_iter().zip(kept).flat_map(|(added, kept)| added.into_iter().chain(kept));
    Some(lines.flat_map(|line| line.iter().chain(b"\n")).copied().collect())
}

#[cfg(test)]
mod tests {
    /// Each letter is a line.
    fn replay(before: &str, after: &str, target: &str) -> Option<String> {
        let [before, after, target] = [before, after, target]
            .map(|it| it.chars().map(|c| format!("{c}\n")).collect::<String>());
        let lines = super::replay_lines(before.as_bytes(), after.as_bytes(), target.as_bytes())?;
        Some(String::from_utf8(lines).unwrap().replace('\n', ""))
    }

    #[test]
    fn lines_added_at_one_place_all_survive_in_the_order_of_landing() {
        assert_eq!(replay("ab", "aYb", "aXb").unwrap(), "aXYb");
        assert_eq!(replay("ab", "abY", "abX").unwrap(), "abXY");
        assert_eq!(replay("", "Y", "X").unwrap(), "XY");
    }

    #[test]
    fn a_neighbour_that_the_target_changed_does_not_come_back() {
        assert_eq!(replay("abc", "abYc", "aXc").unwrap(), "aXYc");
    }

    #[test]
    fn a_line_is_taken_out_only_while_it_is_there() {
        assert_eq!(replay("aYb", "ab", "aYXb").unwrap(), "aXb");
        assert_eq!(replay("aYb", "ab", "aXb"), None);
    }
}
