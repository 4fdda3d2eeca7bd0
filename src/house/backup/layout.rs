//! Which paths each repository may hold, and where they live on a machine.

use std::path::{Component, Path, PathBuf};

use serde::Serialize;

use crate::brigade::install::RECEIPT_FILE;
use crate::model::config::Home;
use crate::system::disk;

/// The shareable folders of the agent's config. The first three hold only Markdown.
pub const SHARED: [&str; 7] =
    ["commands", "agents", "rules", "workflows", "skills", "scripts", "hooks"];
pub const SETTINGS: &str = "settings.json";

pub const MANIFEST: &str = "manifest.json";
pub const CLAUDE: &str = "claude-config";
pub const CONFIG: &str = "kitchen-config";
pub const DATA: &str = "kitchen-data";
pub const USAGE: &str = "kitchen-data/usage.jsonl";
pub const PANEL: &str = "kitchen-data/panel.json";

/// Keeps a `git add -A` by hand to the allow list too, since a hub can be the workspace itself.
pub const HUB_IGNORES: &str = "/*\n!/.gitignore\n!/README.md\n!/manifest.json\n!/claude-config/\n!/kitchen-config/\n!/kitchen-data/\n";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Half {
    Public,
    Hub,
}

impl Half {
    pub fn name(self) -> &'static str {
        match self {
            Self::Public => "public",
            Self::Hub => "hub",
        }
    }

    /// Whether a backup writes this path, and so removes it once its source is gone.
    pub(super) fn manages(self, path: &Path) -> bool {
        let Some(steps) = steps(path) else { return false };
        match (self, &steps[..]) {
            (Self::Public, steps) => steps == [SETTINGS] || is_shared(steps),
            (Self::Hub, [CLAUDE, rest @ ..]) => {
                is_shared(rest)
                    || matches!(
                        rest,
                        [SETTINGS | RECEIPT_FILE | "CLAUDE.md"]
                            | ["plans", _, ..]
                            | ["projects", _, "memory", _, ..]
                    )
            }
            (Self::Hub, [CONFIG, rest @ ..]) => matches!(rest, ["config.toml"] | ["themes", _]),
            (Self::Hub, [DATA, rest @ ..]) => matches!(
                rest,
                ["usage.jsonl" | "panel.json" | "prices.json"]
                    | ["summaries", _, ..]
                    | ["archive", _, _, "ledger.md"]
            ),
            (Self::Hub, steps) => matches!(steps, [MANIFEST | ".gitignore"]),
        }
    }

    /// Whether the repository may hold this path: the backup's own, or the usual files about itself.
    pub(super) fn admits(self, path: &Path) -> bool {
        self.manages(path)
            || matches!(
                steps(path).as_deref(),
                Some(["README.md" | "LICENSE" | "LICENSE.md" | ".gitignore"] | [".github", _, ..])
            )
    }

    /// The folder and the path in it that a file of the repository mirrors.
    pub(super) fn place<'a>(self, path: &'a Path, home: &'a Home) -> Option<(&'a Path, &'a Path)> {
        if !self.manages(path) || path == Path::new(USAGE) || path == Path::new(PANEL) {
            return None;
        }
        if self == Self::Public {
            return Some((home.claude_dir(), path));
        }
        let folders =
            [(CLAUDE, home.claude_dir()), (CONFIG, home.config_dir()), (DATA, home.data_dir())];
        folders.into_iter().find_map(|(name, folder)| Some((folder, path.strip_prefix(name).ok()?)))
    }
}

fn is_shared(steps: &[&str]) -> bool {
    match steps {
        [folder, .., name] if SHARED[..3].contains(folder) => name.ends_with(".md"),
        ["skills", _] => false,
        [folder, _, ..] => SHARED.contains(folder),
        _ => false,
    }
}

/// The names along a path that only goes down, never into a git folder.
pub fn steps(path: &Path) -> Option<Vec<&str>> {
    let is_plain =
        |name: &&str| !name.eq_ignore_ascii_case(".git") && !name.contains(char::is_control);
    let steps = path.components().map(|step| match step {
        Component::Normal(name) => name.to_str().filter(is_plain),
        _ => None,
    });
    steps.collect()
}

/// Whether a file's name says that it holds a key or a login.
pub fn is_key_file(path: &Path) -> bool {
    let name = disk::name_of(path).to_lowercase();
    let endings = [
        ".env",
        ".envrc",
        ".key",
        ".pem",
        ".p8",
        ".p12",
        ".pfx",
        ".jks",
        ".keystore",
        ".netrc",
        ".npmrc",
        ".pypirc",
        "credentials",
        "credentials.json",
        "token",
        "token.json",
        "token.txt",
        "auth.json",
    ];
    let beginnings = [".env.", "id_rsa", "id_ecdsa", "id_ed25519", "client_secret"];
    endings.iter().any(|ending| name.ends_with(ending))
        || beginnings.iter().any(|start| name.starts_with(start))
}

/// A path that means the same under another user name.
pub fn portable(path: &Path, home: &Home) -> PathBuf {
    home.abbreviate(path).into()
}
