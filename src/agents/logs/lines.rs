//! Reading a growing file of JSON lines from where the last scan stopped.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::Path;

use encoding_rs::UTF_8;
use memchr::memmem;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Bookmark, Findings, Key, LogFile};

const BLOCK: usize = 128 * 1024;
/// How many bytes before a bookmark must be unchanged for it to hold.
const SEAL_LENGTH: u64 = 1024;
/// How many times over a damaged line may be read in search of whole records.
const SALVAGE_PASSES: usize = 32;

/// One agent's way of logging.
pub trait Format {
    type Record<'a>: Deserialize<'a>;
    /// What earlier lines of a file say about later ones.
    type Memory: Default + Serialize + DeserializeOwned;

    /// A quick look that spares parsing most of a log. It may say yes wrongly, never no.
    fn may_matter(&self, _line: &[u8]) -> bool {
        true
    }

    /// `record` was read from `json`.
    fn take(
        &self,
        record: Self::Record<'_>,
        json: &str,
        memory: &mut Self::Memory,
        found: &mut Findings,
    );

    /// Whether a line that does not fit [`Self::Record`] reports a request.
    fn reports_tokens(line: &Value) -> bool;
}

/// Whether `path` names a file of JSON lines, compressed or not.
pub fn is_log(path: &Path) -> bool {
    let name = path.as_os_str().as_bytes();
    [".jsonl", ".jsonl.record", ".jsonl.zst"].iter().any(|end| name.ends_with(end.as_bytes()))
}

pub fn read<F: Format>(
    log: &LogFile,
    bookmark: &Bookmark,
    format: &F,
) -> io::Result<(Findings, Bookmark)> {
    let mut file = File::open(&log.path)?;
    let mut found = Findings::default();
    if log.path.extension().is_some_and(|ending| ending == "zst") {
        let mut memory = F::Memory::default();
        let mut take = |line: &[u8]| take_line(format, line, &mut memory, &mut found);
        let (_, rest) = each_line(zstd::Decoder::new(file)?, &mut take)?;
        take(&rest);
        return Ok((found, Bookmark::default()));
    }
    // A file that was cut or rewritten is read again, which counts nothing twice.
    let (start, mut memory) = match F::Memory::deserialize(&bookmark.memory) {
        Ok(memory) if seal(&file, bookmark.offset).ok() == Some(bookmark.seal) => {
            (bookmark.offset, memory)
        }
        _ => Default::default(),
    };
    file.seek(SeekFrom::Start(start))?;
    let (length, rest) = each_line(&file, |line| take_line(format, line, &mut memory, &mut found))?;
    let offset = start + length;
    let next =
        Bookmark { offset, seal: seal(&file, offset)?, memory: serde_json::to_value(&memory)? };
    // The last line may lack only its newline. The bookmark stays before it either way.
    take_line(format, &rest, &mut memory, &mut found);
    Ok((found, next))
}

fn seal(file: &File, offset: u64) -> io::Result<Key> {
    let length = offset.min(SEAL_LENGTH);
    let mut before = vec![0; length as usize];
    file.read_exact_at(&mut before, offset - length)?;
    Ok(Key::of([before]))
}

/// Passes on each finished line. Returns their total length, and the unfinished rest.
fn each_line(mut source: impl Read, mut take: impl FnMut(&[u8])) -> io::Result<(u64, Vec<u8>)> {
    let mut buffer = vec![0; BLOCK];
    let (mut held, mut length) = (0, 0);
    loop {
        if buffer.len() - held < BLOCK / 2 {
            buffer.resize(held + BLOCK, 0);
        }
        let end = held + source.read(&mut buffer[held..])?;
        if end == held {
            buffer.truncate(held);
            return Ok((length, buffer));
        }
        let mut start = 0;
        for newline in memchr::memchr_iter(b'\n', &buffer[held..end]) {
            take(&buffer[start..held + newline]);
            start = held + newline + 1;
        }
        if start > 0 {
            buffer.copy_within(start..end, 0);
        }
        held = end - start;
        length += start as u64;
    }
}

fn take_line<F: Format>(format: &F, line: &[u8], memory: &mut F::Memory, found: &mut Findings) {
    if !format.may_matter(line) {
        return;
    }
    // Checking the whole line once is far quicker than the parser's check of each key and value.
    let (line, _) = UTF_8.decode_without_bom_handling(line);
    match serde_json::from_str(&line) {
        Ok(record) => format.take(record, &line, memory, found),
        Err(_) if serde_json::from_str(&line).is_ok_and(|whole| F::reports_tokens(&whole)) => {
            found.misread += 1;
        }
        Err(_) => salvage(&line, |record, json| format.take(record, json, memory, found)),
    }
}

/// Finds the whole records in a line that racing writers or a crash have damaged.
fn salvage<'a, Record: Deserialize<'a>>(line: &'a str, mut take: impl FnMut(Record, &str)) {
    let mut budget = line.len().saturating_mul(SALVAGE_PASSES);
    let mut from = 0;
    while let Some(found) = memmem::find(&line.as_bytes()[from..], b"{\"") {
        from += found;
        let mut records = serde_json::Deserializer::from_str(&line[from..]).into_iter();
        match records.next() {
            Some(Ok(record)) => {
                take(record, &line[from..][..records.byte_offset()]);
                from += records.byte_offset();
            }
            Some(Err(error)) if error.column() < budget => {
                budget -= error.column();
                from += 1;
            }
            _ => return,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[derive(Deserialize)]
    struct Numbered {
        n: Option<u32>,
    }

    fn salvaged(line: &str) -> Vec<u32> {
        let mut numbers = Vec::new();
        salvage(line, |record: Numbered, _| numbers.extend(record.n));
        numbers
    }

    #[test]
    fn a_whole_record_is_found_wherever_the_one_before_it_was_cut() {
        let cut = r#"{"a":{"b":["x\"y",{"c":1}]},"n":1,"d":"é"}"#;
        for (length, _) in cut.char_indices() {
            let line = format!(r#"{}{{"n":2}}{{"n":3}}{{"n":"#, &cut[..length]);
            assert_eq!(salvaged(&line), [2, 3], "{line}");
        }
    }

    #[test]
    fn endless_nesting_is_given_up() {
        let line = r#"{"a":"#.repeat(100_000) + r#"{"n":1}"#;
        assert!(salvaged(&line).is_empty());
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(24))]

        #[test]
        fn lines_of_any_length_come_out_whole(lengths in prop::collection::vec(0..3 * BLOCK, 1..6)) {
            let lines: Vec<Vec<u8>> = lengths.iter().map(|n| vec![b'a' + (n % 26) as u8; *n]).collect();
            let text = lines.join(&b'\n');
            let mut seen = Vec::new();
            let (length, rest) = each_line(text.as_slice(), |line| seen.push(line.to_vec())).unwrap();
            prop_assert_eq!(length as usize + rest.len(), text.len());
            seen.push(rest);
            prop_assert!(seen == lines);
        }
    }
}
