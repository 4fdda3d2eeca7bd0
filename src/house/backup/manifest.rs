//! The hub's list of repositories, and of what a backup cannot hold.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use url::Url;
use walkdir::WalkDir;

use super::layout::{self, MANIFEST};
use super::{BackupError, NEWER_FORMAT, Tree, unfit};
use crate::model::Env;
use crate::model::config::backup::Backup;
use crate::model::config::{Config, Home};
use crate::system::disk;
use crate::system::disk::At;
use crate::system::git::{Git, GitError, fields};

const FORMAT: u32 = 1;
const DEPTH_LIMIT: usize = 5;
/// Repositories in these belong to a package manager.
const NOT_SEARCHED: [&str; 7] =
    ["node_modules", "target", "vendor", "Pods", "DerivedData", "deps", "Library"];

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Manifest {
    format: u32,
    /// The home folder that paths in the backed-up files start with.
    pub home: PathBuf,
    pub workspace: Option<PathBuf>,
    pub public: Option<Repository>,
    pub hub: Option<Repository>,
    /// Their paths start at the workspace.
    pub repositories: Vec<Repository>,
    /// Keys and logins to make again by hand.
    pub recreate: BTreeSet<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Repository {
    pub path: PathBuf,
    /// Each remote's address, by its name.
    pub remotes: BTreeMap<String, String>,
    /// It has no remote, so no backup can bring it back.
    pub local_only: bool,
}

impl Repository {
    fn read(checkout: &Path, path: PathBuf, env: &Env) -> Result<Self, GitError> {
        // By file, since a folder that is no repository yet would answer for the one around it.
        let query = Git::new(Path::new("/"), env)
            .args(["config", "-z", "--file"])
            .arg(checkout.join(".git/config"));
        let listing =
            query.args(["--get-regexp", r"^remote\..*\.url$"]).answer()?.unwrap_or_default();
        let remote = |entry: &[u8]| {
            let (key, url) = str::from_utf8(entry).ok()?.split_once('\n')?;
            Some((
                key.strip_prefix("remote.")?.strip_suffix(".url")?.to_owned(),
                without_login(url),
            ))
        };
        let remotes: BTreeMap<_, _> = fields(listing.as_bytes()).filter_map(remote).collect();
        Ok(Self { path, local_only: remotes.is_empty(), remotes })
    }

    /// The name and address of the remote to clone from.
    pub fn origin(&self) -> Option<(&String, &String)> {
        self.remotes.get_key_value("origin").or_else(|| self.remotes.first_key_value())
    }
}

/// An address without the password or token that some people keep in it.
pub fn without_login(address: &str) -> String {
    match Url::parse(address) {
        Ok(mut url)
            if url.password().is_some()
                || (url.scheme().starts_with("http") && !url.username().is_empty()) =>
        {
            // These fail only for an address with no host, which has no login either.
            let _ = url.set_password(None);
            if url.scheme().starts_with("http") {
                let _ = url.set_username("");
            }
            url.into()
        }
        _ => address.to_owned(),
    }
}

impl Manifest {
    pub fn survey(
        settings: &Backup,
        config: &Config,
        home: &Home,
        env: &Env,
    ) -> Result<Self, BackupError> {
        let expanded = |path: &Option<PathBuf>| path.as_ref().map(|path| home.expand(path));
        let half = |path| {
            expanded(path)
                .map(|path| Repository::read(&path, layout::portable(&path, home), env))
                .transpose()
        };
        let mut manifest = Self {
            format: FORMAT,
            home: home.user_dir().to_owned(),
            public: half(&settings.public)?,
            hub: half(&settings.hub)?,
            recreate: logins(config, home),
            ..Self::default()
        };
        let Some(workspace) = expanded(&settings.workspace) else { return Ok(manifest) };
        // A disk that is away must not read as a workspace with no repositories.
        workspace.read_dir().at("read", &workspace)?;
        let halves = [expanded(&settings.public), expanded(&settings.hub)];
        for checkout in checkouts(&workspace)
            .filter(|checkout| !halves.iter().flatten().any(|half| half == checkout))
        {
            let path = checkout.strip_prefix(&workspace).unwrap_or(&checkout).to_owned();
            manifest.repositories.push(Repository::read(&checkout, path, env)?);
            let files =
                checkout.read_dir().at("read", &checkout)?.flatten().map(|entry| entry.path());
            let is_sample = |file: &PathBuf| {
                file.extension().is_some_and(|ending| ending == "example" || ending == "sample")
            };
            let keys = files
                .filter(|file| file.is_file() && layout::is_key_file(file) && !is_sample(file));
            manifest.recreate.extend(keys.map(|file| home.abbreviate(&file)));
        }
        manifest.workspace = Some(layout::portable(&workspace, home));
        Ok(manifest)
    }

    pub fn read(hub: &Tree) -> Result<Self, BackupError> {
        let path = Path::new(MANIFEST);
        let file =
            hub.get(path).ok_or_else(|| unfit(path, "is missing, so that repository is no hub"))?;
        match serde_json::from_slice(&file.bytes) {
            Ok(manifest @ Self { format: FORMAT, .. }) => Ok(manifest),
            _ => Err(unfit(path, NEWER_FORMAT)),
        }
    }
}

/// Main checkouts only: a linked worktree or a submodule has a `.git` that is a file.
fn checkouts(workspace: &Path) -> impl Iterator<Item = PathBuf> {
    let is_searched = |path: &Path| {
        let name = disk::name_of(path);
        !name.starts_with('.') && !NOT_SEARCHED.contains(&&*name)
    };
    let walk = WalkDir::new(workspace).max_depth(DEPTH_LIMIT).sort_by_file_name().into_iter();
    let folders = walk.filter_entry(move |entry| {
        entry.depth() == 0 || (entry.file_type().is_dir() && is_searched(entry.path()))
    });
    folders
        .flatten()
        .map(|entry| entry.path().to_owned())
        .filter(|folder| folder.join(".git").is_dir())
}

/// What every new machine needs.
pub const USUAL_LOGINS: [&str; 2] = [
    "Claude Code's login and connectors: claude auth login",
    "git's SSH keys or tokens, and gh auth login",
];

fn logins(config: &Config, home: &Home) -> BTreeSet<String> {
    let codex = home.codex_dir().exists().then(|| "Codex's login: codex login".to_owned());
    let tray =
        config.tray.as_ref().map(|_| "the tray's token: switch its MCP server on".to_owned());
    let files = config
        .key_sources()
        .filter_map(|key| key.file)
        .map(|file| home.abbreviate(&home.expand(file)));
    let variables = config.experts.iter().filter_map(|expert| expert.key().variable);
    let jev = config.panel.jev.key().variable.filter(|_| !config.experts.is_empty());
    let variables = variables.chain(jev).map(|name| format!("the variable {name}"));
    codex.into_iter().chain(tray).chain(files).chain(variables).collect()
}
