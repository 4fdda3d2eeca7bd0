//! What differs between two texts in memory, by git's own algorithm.

use std::ops::Range;

use git2::{DiffOptions, Patch};

/// A stretch of the old parts, and the new ones that stand in its place. Either may be empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// The fewest edits, in order, that make `new` of `old`. No part may hold a newline.
pub fn edits<Part: AsRef<[u8]>>(old: &[Part], new: &[Part]) -> Vec<Edit> {
    let [before, after] = [old, new].map(|parts| {
        Vec::from_iter(parts.iter().flat_map(|part| part.as_ref().iter().chain(b"\n")).copied())
    });
    // An empty stretch is numbered by the line before it.
    let range = |start: u32, length: u32| {
        let start = (start - length.min(1)) as usize;
        start..start + length as usize
    };
    let found = patch(&before, &after, 0).and_then(|patch| {
        let edit = |(hunk, _): (git2::DiffHunk, _)| Edit {
            old: range(hunk.old_start(), hunk.old_lines()),
            new: range(hunk.new_start(), hunk.new_lines()),
        };
        (0..patch.num_hunks()).map(|at| patch.hunk(at).map(edit)).collect()
    });
    found.unwrap_or_else(|_| vec![Edit { old: 0..old.len(), new: 0..new.len() }])
}

/// A unified diff of two named texts. It is empty if they are the same.
pub fn unified((old_name, old): (&str, &str), (new_name, new): (&str, &str)) -> String {
    let printed = patch(old.as_bytes(), new.as_bytes(), 3).and_then(|mut patch| patch.to_buf());
    let printed = match &printed {
        Ok(printed) => String::from_utf8_lossy(printed),
        Err(error) => return format!("{old_name} cannot be compared with {new_name}: {error}\n"),
    };
    let hunks = printed.find("\n@@").map(|start| &printed[start..]);
    hunks.map_or(String::new(), |hunks| format!("--- {old_name}\n+++ {new_name}{hunks}"))
}

fn patch<'a>(old: &'a [u8], new: &'a [u8], context: u32) -> Result<Patch<'a>, git2::Error> {
    let mut options = DiffOptions::new();
    options.context_lines(context).minimal(true).force_text(true);
    Patch::from_buffers(old, None, new, None, Some(&mut options))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_unified_diff_names_its_sides_and_a_missing_last_newline() {
        let expected = "--- a\n+++ b\n@@ -1,2 +1,2 @@\n x\n-y\n+z\n\\ No newline at end of file\n";
        assert_eq!(unified(("a", "x\ny\n"), ("b", "x\nz")), expected);
        assert_eq!(unified(("a", "x\n"), ("b", "x\n")), "");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_edits_make_the_new_text_and_spare_what_both_start_with(
            old in prop::collection::vec("[ab\0\r]?", 0..9),
            new in prop::collection::vec("[ab\0\r]?", 0..9),
        ) {
            let (mut made, found) = (old.clone(), edits(&old, &new));
            for edit in found.iter().rev() {
                made.splice(edit.old.clone(), new[edit.new.clone()].to_vec());
            }
            prop_assert_eq!(&made, &new);
            let shared = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
            prop_assert!(found.iter().map(|it| it.old.len()).sum::<usize>() <= old.len() - shared);
        }
    }
}
