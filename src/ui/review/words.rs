//! The words that differ between a line and the one that replaces it.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::patch::{Patch, Sign};
use crate::system::git::texts::{Edit, edits};

/// The bytes of `row` that its twin lacks. None, if the two have little in common.
pub fn changed(patch: &Patch, row: usize) -> Vec<Range<usize>> {
    let Some((sign, twin)) = patch.rows[row].code().and_then(|it| Some((it.sign, it.twin?))) else {
        return Vec::new();
    };
    let [old, new] = [row.min(twin), row.max(twin)]
        .map(|row| patch.rows[row].text.split_word_bounds().collect::<Vec<_>>());
    let edits = edits(&old, &new);
    let differing: usize = edits.iter().map(|edit| edit.old.len() + edit.new.len()).sum();
    if 2 * differing >= old.len() + new.len() {
        return Vec::new();
    }
    let is_new = sign == Sign::Added;
    let mut starts = vec![0];
    for word in if is_new { &new } else { &old } {
        starts.push(starts[starts.len() - 1] + word.len());
    }
    let own = edits.into_iter().map(|Edit { old, new }| if is_new { new } else { old });
    own.filter(|words| !words.is_empty())
        .map(|words| starts[words.start]..starts[words.end])
        .collect()
}
