//! A throw-away user, with their own home, kitchen, git config and `PATH`.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const KITCHEN: &str = env!("CARGO_BIN_EXE_kitchen");

pub struct Sandbox {
    /// Holds everything else. Symlinks are resolved.
    pub root: PathBuf,
    pub home: PathBuf,
    pub kitchen_home: PathBuf,
    /// The whole environment of each command.
    pub env: BTreeMap<String, OsString>,
    _folder: TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("kt").tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let (home, kitchen_home, bin) = (root.join("home"), root.join("kitchen"), root.join("bin"));
        for folder in [&bin, &root.join("tmp")] {
            fs::create_dir(folder).unwrap();
        }
        std::os::unix::fs::symlink(KITCHEN, bin.join("kitchen")).unwrap();
        // Only git and the system's own tools: an agent CLI on the developer's PATH is out of reach.
        std::os::unix::fs::symlink(on_path("git"), bin.join("git")).unwrap();
        write(
            home.join(".gitconfig"),
            "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n\
             [maintenance]\nauto = false\n",
        );
        let env = [
            ("HOME", home.clone().into()),
            ("KITCHEN_HOME", kitchen_home.clone().into()),
            ("TMPDIR", root.join("tmp").into()),
            ("PATH", format!("{}:/usr/bin:/bin", bin.display()).into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("TERM", "xterm-256color".into()),
            ("LANG", "C.UTF-8".into()),
            ("TZ", "UTC".into()),
        ];
        let env = env.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        Self { root, home, kitchen_home, env, _folder: folder }
    }

    pub fn set_env(&mut self, name: &str, value: impl Into<OsString>) {
        self.env.insert(name.to_owned(), value.into());
    }

    /// Writes the user's `config.toml`.
    pub fn configure(&self, toml: &str) {
        write(self.kitchen_home.join("config.toml"), toml);
    }

    /// Puts a shell script on the `PATH`.
    pub fn program(&self, name: &str, script: &str) -> PathBuf {
        let path = self.root.join("bin").join(name);
        // Through a child: a descriptor open for writing here could leak into another test's fork,
        // and running the script would then fail with "text file busy".
        let mut copy = self.command("sh", &self.root);
        feed(copy.args(["-c", r#"cat > "$0""#]).arg(&path), format!("#!/bin/sh\n{script}\n")).ok();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// Replaces git with the script that `around` makes of a call to the real one.
    pub fn wrap_git(&self, around: impl Fn(&str) -> String) {
        let link = self.root.join("bin/git");
        let real = link.canonicalize().unwrap();
        fs::remove_file(link).unwrap();
        self.program("git", &around(&format!(r#"{real:?} "$@""#)));
    }

    /// A repository on `main` with one commit of `files`.
    pub fn repo(&self, name: &str, files: &[(&str, &str)]) -> PathBuf {
        let repo = self.root.join(name);
        fs::create_dir_all(&repo).unwrap();
        self.git(&repo, &["init", "--quiet"]);
        self.commit(&repo, files);
        repo
    }

    /// Writes and commits `files`, and returns the commit's id.
    pub fn commit(&self, checkout: &Path, files: &[(&str, &str)]) -> String {
        for (name, contents) in files {
            write(checkout.join(name), contents);
            self.git(checkout, &["add", "--", name]);
        }
        self.git(checkout, &["commit", "--quiet", "--allow-empty", "-m", "Add files"]);
        self.git(checkout, &["rev-parse", "HEAD"])
    }

    /// Runs git, which must succeed, and returns its trimmed output.
    #[track_caller]
    pub fn git(&self, folder: &Path, args: &[&str]) -> String {
        feed(self.command("git", folder).args(args), "").ok().stdout.trim_end().to_owned()
    }

    pub fn command(&self, program: impl AsRef<OsStr>, folder: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(folder).env_clear().envs(&self.env).stdin(Stdio::null());
        command
    }

    pub fn kitchen(&self, folder: &Path, args: &[&str]) -> Outcome {
        self.kitchen_fed(folder, args, "")
    }

    /// Runs kitchen with `input` on its stdin.
    pub fn kitchen_fed(&self, folder: &Path, args: &[&str], input: impl AsRef<[u8]>) -> Outcome {
        feed(self.command(KITCHEN, folder).args(args), input)
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        if self.kitchen_home.exists() {
            let _ = self.command(KITCHEN, &self.root).args(["server", "stop"]).output();
        }
    }
}

/// How a command ended.
#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that stdout or stderr holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let said = format!("{}{}", self.stdout, self.stderr);
        assert!(said.contains(text), "expected {text:?} in:\n{said}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self:?}"))
    }
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

fn feed(command: &mut Command, input: impl AsRef<[u8]>) -> Outcome {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref().to_vec());
    std::thread::spawn(move || stdin.write_all(&input));
    child.wait_with_output().unwrap().into()
}

/// Writes a file, and the folders above it.
pub fn write(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
}

fn on_path(program: &str) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap();
    std::env::split_paths(&path)
        .map(|folder| folder.join(program))
        .find(|file| file.is_file())
        .unwrap()
}
