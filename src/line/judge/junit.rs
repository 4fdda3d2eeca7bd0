//! A suite's results, test by test, and what differs from the base's.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use junit_parser::{TestCase, TestStatus, TestSuite};
use walkdir::WalkDir;

use super::Scope;
use crate::system::disk::{self, At, DiskError};
use crate::system::text;
use crate::system::text::some_of;

const FILE_LIMIT: ByteSize = ByteSize::mib(64);
/// The parser recurses into nested suites, and real runners nest a handful.
const NESTING_LIMIT: usize = 64;
const FAILURES_SHOWN: usize = 20;
const MESSAGE_LINES: usize = 12;
const MESSAGE_COLUMNS: usize = 300;

/// Of several tests with one name, the greatest counts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Skipped,
    Passed,
    Failed(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Results(BTreeMap<String, Status>);

impl Results {
    /// Removes what an earlier run wrote, so that whatever is read afterwards is fresh.
    pub fn clear(checkout: &Path, pattern: &str) -> Result<(), DiskError> {
        files(checkout, pattern)
            .iter()
            .try_for_each(|file| fs::remove_file(file).at("remove", file))
    }

    /// The error says what is wrong with them.
    pub fn read(checkout: &Path, pattern: &str) -> Result<Self, String> {
        let mut results = Self::default();
        for file in files(checkout, pattern) {
            let xml = disk::read_text(&file, FILE_LIMIT).map_err(|error| error.to_string())?;
            let name = file.strip_prefix(checkout).unwrap_or(&file).display();
            results.add(&xml).map_err(|why| format!("{name} is cut short or damaged: {why}"))?;
        }
        if results.0.is_empty() {
            return Err(format!("it wrote no test results to {pattern}"));
        }
        Ok(results)
    }

    fn add(&mut self, xml: &str) -> Result<(), String> {
        if nesting(xml) > NESTING_LIMIT {
            return Err(format!("its suites are nested over {NESTING_LIMIT} deep"));
        }
        let report = junit_parser::from_reader(xml.as_bytes()).map_err(|it| it.to_string())?;
        report.suites.iter().for_each(|suite| self.add_suite(suite));
        Ok(())
    }

    fn add_suite(&mut self, suite: &TestSuite) {
        suite.suites.iter().for_each(|inner| self.add_suite(inner));
        for case in &suite.cases {
            let group = case.classname.as_ref().filter(|it| !it.is_empty()).unwrap_or(&suite.name);
            let known = self.0.entry(format!("{group}::{}", case.original_name));
            let known = known.or_insert(Status::Skipped);
            *known = status_of(case).max(known.clone());
        }
    }

    pub fn failing(&self) -> Vec<&str> {
        self.failures().map(|(name, _)| name).collect()
    }

    fn failures(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().filter_map(|(name, status)| match status {
            Status::Failed(message) => Some((name.as_str(), message.as_str())),
            Status::Passed | Status::Skipped => None,
        })
    }

    /// The tests that fail here and did not on `base`, with their messages, if there are any.
    pub fn failures_since(&self, base: &Self) -> Option<String> {
        let is_new =
            |(name, _): &(&str, &str)| !matches!(base.0.get(*name), Some(Status::Failed(_)));
        let new: Vec<_> = self.failures().filter(is_new).collect();
        let describe = |(name, message): &(&str, &str)| format!("\nFAILED {name}{message}");
        let shown: String = new.iter().take(FAILURES_SHOWN).map(describe).collect();
        (!new.is_empty()).then(|| format!("{} failed:{shown}", text::plural(new.len(), "test")))
    }

    /// The tests that ran on `base` and do not here.
    pub fn losses_since(&self, base: &Self) -> Vec<String> {
        let ran = || base.0.iter().filter(|(_, status)| **status != Status::Skipped);
        let lost = |(how, now): (&str, Option<&Status>)| {
            let names = ran().map(|(name, _)| name).filter(|name| self.0.get(*name) == now);
            let names: Vec<&String> = names.collect();
            (!names.is_empty()).then(|| format!("tests that {how}: {}", some_of(&names)))
        };
        let kinds = [("vanished", None), ("became skipped", Some(&Status::Skipped))];
        kinds.into_iter().filter_map(lost).collect()
    }
}

fn status_of(case: &TestCase) -> Status {
    let (message, trace) = match &case.status {
        TestStatus::Success => return Status::Passed,
        TestStatus::Skipped(_) => return Status::Skipped,
        TestStatus::Failure(failure) => (&failure.message, &failure.text),
        TestStatus::Error(error) => (&error.message, &error.text),
    };
    let message = (!trace.contains(message.trim())).then_some(message);
    let lines = message.into_iter().chain([trace]).flat_map(|it| it.lines());
    let lines = lines.filter(|line| !line.trim().is_empty()).take(MESSAGE_LINES);
    Status::Failed(
        lines.map(|line| format!("\n    {}", text::fit(line, MESSAGE_COLUMNS))).collect(),
    )
}

/// No less than how deep its suites go.
fn nesting(xml: &str) -> usize {
    let mut depth = 0_usize;
    let step = |tag: &str| {
        if tag.starts_with("/testsuite") {
            depth = depth.saturating_sub(1);
        } else if tag.starts_with("testsuite") && !tag.trim_end().ends_with("/>") {
            depth += 1;
        }
        depth
    };
    xml.split('<').map(step).max().unwrap_or(0)
}

/// The regular files that `pattern` names. No link is followed, since a commit can hold any.
fn files(checkout: &Path, pattern: &str) -> Vec<PathBuf> {
    let scope = Scope::new([&pattern.to_owned()]);
    let inside = |path: &Path| path.strip_prefix(checkout).unwrap_or(path).to_owned();
    let walk = WalkDir::new(checkout).min_depth(1).sort_by_file_name().into_iter();
    let found = walk.filter_entry(|entry| scope.may_reach(&inside(entry.path()))).flatten();
    let found = found.filter(|it| it.file_type().is_file() && scope.matches(&inside(it.path())));
    found.map(walkdir::DirEntry::into_path).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn results(xml: &str) -> Results {
        let mut results = Results::default();
        results.add(xml).unwrap();
        results
    }

    /// Each runner's own output for a suite with one test of each outcome.
    #[test]
    fn real_runners_results_give_the_failure_and_are_refused_when_cut() {
        for (xml, failing, message) in [
            (
                include_str!("../../../tests/fixtures/junit/pytest.xml"),
                "test_menu::test_fails",
                "too salty",
            ),
            (include_str!("../../../tests/fixtures/junit/nextest.xml"), "menu::fails", "too salty"),
            (
                include_str!("../../../tests/fixtures/junit/vitest.xml"),
                "menu.test.js::soup > fails",
                "too salty",
            ),
        ] {
            let read = results(xml);
            assert_eq!(read.failing(), [failing]);
            assert!(
                read.failures_since(&Results::default()).unwrap().contains(message),
                "{read:?}"
            );
            assert_eq!(read.failures_since(&read), None);
            let whole = xml.trim_end().len();
            for cut in (0..whole).step_by(37).filter(|cut| xml.is_char_boundary(*cut)) {
                assert!(Results::default().add(&xml[..cut]).is_err(), "{failing} cut at {cut}");
            }
        }
    }

    #[test]
    fn a_passing_twin_hides_no_failure() {
        let failed = r#"<testcase name="a"><failure/></testcase>"#;
        let xml = format!(r#"<testsuite name="s">{failed}<testcase name="a"/></testsuite>"#);
        assert_eq!(results(&xml).failing(), ["s::a"]);
    }

    #[test]
    fn endless_nesting_is_refused() {
        let problem = Results::default().add(&"<testsuite>".repeat(100_000)).unwrap_err();
        assert!(problem.contains("nested"), "{problem}");
    }
}
