//! The names that the user lists, found however code spells them.

use std::cmp::Reverse;
use std::ops::Range;

use regex::{Regex, RegexBuilder};
use unicode_normalization::UnicodeNormalization;

use super::finding::ScanError;
use crate::model::config::Config;

/// A name shorter than this counts only as a word of its own: `Ann` is in `annId`, not `channel`.
const SHORT: usize = 4;

/// What may stand between a name's words: `Acme Corp`, `acme-corp`, `AcmeCorp`, or a wrapped line.
const BETWEEN_WORDS: &str = r"(?:%20|[\s_.,'’&+/#*-]){0,12}";

/// Room for some thousands of names.
const COMPILED_LIMIT: usize = 256 << 20;

pub struct Names {
    any: Option<Regex>,
}

impl Names {
    pub fn new(config: &Config) -> Result<Self, ScanError> {
        Self::of(config.privacy.names.iter())
    }

    /// The listed names, and each repository's client too.
    pub fn with_clients(config: &Config) -> Result<Self, ScanError> {
        let clients = config.repos.iter().filter_map(|repo| repo.client.as_ref());
        Self::of(config.privacy.names.iter().chain(clients))
    }

    fn of<'a>(listed: impl Iterator<Item = &'a String>) -> Result<Self, ScanError> {
        let listed: Vec<String> = listed.map(|name| name.nfc().collect()).collect();
        let mut names: Vec<Vec<&str>> = listed.iter().map(|name| words(name)).collect();
        names.retain(|words| !words.is_empty());
        // The first alternative that matches wins, so `Acme Corp` goes before `Acme`.
        names.sort_by_key(|words| Reverse(words.concat().len()));
        let pattern = |words: &Vec<&str>| {
            let words = words.iter().map(|word| word.chars().map(spellings).collect());
            words.collect::<Vec<String>>().join(BETWEEN_WORDS)
        };
        let any = names.iter().map(pattern).collect::<Vec<_>>().join("|");
        let build =
            || RegexBuilder::new(&any).case_insensitive(true).size_limit(COMPILED_LIMIT).build();
        Ok(Self { any: (!names.is_empty()).then(build).transpose()? })
    }

    /// Where listed names stand in `text`, in order.
    pub fn find(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let found = self.any.iter().flat_map(|any| any.find_iter(text));
        found.map(|name| name.range()).filter(|name| {
            let spelled = &text[name.clone()];
            let letters = spelled.bytes().filter(u8::is_ascii_alphanumeric).count();
            let is_short = letters < SHORT && spelled.is_ascii();
            !is_short || (is_word_edge(text, name.start) && is_word_edge(text, name.end))
        })
    }
}

/// A name's letters in lower case and without accents, which all its spellings share.
pub(super) fn identity(name: &str) -> String {
    let apart: String = name.nfd().collect();
    apart.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect()
}

/// A pattern for one letter. macOS stores an accent apart from it, and identifiers drop the accent.
fn spellings(letter: char) -> String {
    let whole = letter.to_string();
    let apart: String = whole.nfd().collect();
    match apart.chars().next() {
        _ if apart == whole => regex::escape(&whole),
        Some(base) if base.is_ascii_alphabetic() => format!("(?:{whole}|{apart}|{base})"),
        _ => format!("(?:{whole}|{})", regex::escape(&apart)),
    }
}

fn words(name: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for run in name.split(|c: char| c.is_whitespace() || "_.,'’&+/#*-".contains(c)) {
        let humps = run.char_indices().map(|(at, _)| at).filter(|at| is_hump(run, *at));
        let cuts: Vec<usize> = [0].into_iter().chain(humps).chain([run.len()]).collect();
        words.extend(cuts.windows(2).map(|cut| &run[cut[0]..cut[1]]));
    }
    words.retain(|word| !word.is_empty());
    words
}

/// Whether a new word of a camel-case identifier starts at `at`, as in `myIBMClient`.
fn is_hump(text: &str, at: usize) -> bool {
    let mut after = text[at..].chars();
    let Some(before) = text[..at].chars().next_back() else { return false };
    after.next().is_some_and(char::is_uppercase)
        && (before.is_lowercase() || after.next().is_some_and(char::is_lowercase))
}

fn is_word_edge(text: &str, at: usize) -> bool {
    let is_letter = |c: Option<char>| c.is_some_and(char::is_alphabetic);
    !is_letter(text[..at].chars().next_back())
        || !is_letter(text[at..].chars().next())
        || is_hump(text, at)
}
