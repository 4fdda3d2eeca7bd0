//! gitleaks as a second scanner.

use std::time::Duration;

use serde::Deserialize;

use super::{Finding, SIZE_LIMIT, ScanError};
use crate::disk::{self, At};
use crate::model::Env;
use crate::process;

const TIME_LIMIT: Duration = Duration::from_secs(120);

/// Its exit code for leaks. The default, 1, also means that it failed.
const LEAKS: i32 = 3;

#[derive(Deserialize)]
struct Leak {
    #[serde(rename = "RuleID")]
    rule: String,
    #[serde(rename = "StartLine")]
    line: usize,
}

pub struct Gitleaks {
    env: Env,
}

impl Gitleaks {
    pub fn new(env: &Env) -> Self {
        // It gets no keys, and no variable that would replace its rules.
        let path = env.get("PATH").unwrap_or_default();
        Self { env: Env::default().with("PATH", path) }
    }

    pub fn scan(&self, text: &str) -> Result<Vec<Finding>, ScanError> {
        // An empty folder holds no `.gitleaks.toml` or `.gitleaksignore` for it to obey.
        let folder = tempfile::tempdir().at("create a folder in", &std::env::temp_dir())?;
        let mut command = process::command("gitleaks", folder.path(), &self.env);
        command.args(["stdin", "--no-banner", "--redact", "--ignore-gitleaks-allow"]);
        command.args(["--exit-code", &LEAKS.to_string()]);
        command.args(["--report-format", "json", "--report-path", "report.json"]);
        let status = process::output(&mut command, text.as_bytes(), TIME_LIMIT)?.status;
        match status.code() {
            Some(0) => return Ok(Vec::new()),
            Some(LEAKS) => {}
            // What it printed could quote the text, so only the status is passed on.
            _ => return Err(ScanError::GitleaksFailed(format!("failed ({status})"))),
        }
        let report = disk::read_text(&folder.path().join("report.json"), SIZE_LIMIT)?;
        let leaks: Vec<Leak> = serde_json::from_str(&report).unwrap_or_default();
        if leaks.is_empty() {
            return Err(ScanError::GitleaksFailed("found a leak but did not say where".into()));
        }
        let finding = |leak: Leak| Finding {
            rule: format!("gitleaks:{}", leak.rule),
            line: leak.line.max(1),
        };
        Ok(leaks.into_iter().map(finding).collect())
    }
}
