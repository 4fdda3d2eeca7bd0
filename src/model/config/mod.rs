//! Settings: the user's `config.toml`, a repository's `.claude/director.json`, and kitchen's folders.

pub mod backup;
pub mod dashboard;
pub mod director;
pub mod document;
pub mod guards;
mod home;
pub mod notes;
pub mod panel;
pub mod privacy;
pub mod project;
mod repos;
pub mod roles;
pub mod runners;
pub mod stations;
pub mod tasks;
pub mod tray;
pub mod usage;

pub use home::Home;
pub use repos::{Class, RepoEntry, set_repo};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::system::disk::DiskError;

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error(transparent)]
    Unreadable(#[from] DiskError),
    #[error("{file}: {problem}")]
    Invalid { file: String, problem: String },
    #[error("cannot find your home folder; set HOME")]
    NoHome,
}

/// kitchen's settings for one user. All of it is optional.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub roles: roles::Roles,
    pub repos: Vec<RepoEntry>,
    pub runners: Vec<runners::Runner>,
    pub director: director::Director,
    pub dashboard: dashboard::Dashboard,
    pub notify: dashboard::Notify,
    pub keys: dashboard::Keys,
    pub stations: stations::Stations,
    pub crew: Vec<stations::CrewMember>,
    pub tasks: tasks::Tasks,
    pub usage: usage::Usage,
    pub privacy: privacy::Privacy,
    pub experts: Vec<panel::Expert>,
    pub panel: panel::PanelSettings,
    pub guards: guards::Guards,
    pub notes: Option<notes::Notes>,
    pub tray: Option<tray::Tray>,
    pub backup: Option<backup::Backup>,
}

impl Config {
    pub fn load(home: &Home) -> Result<Self, ConfigError> {
        let path = home.config_file();
        let config: Self = document::read_if_present(&path, document::Toml)?.unwrap_or_default();
        config.validated(path.display().to_string())
    }

    fn validated(self, file: String) -> Result<Self, ConfigError> {
        let checked = self.validate_experts().and_then(|()| self.validate_runners());
        checked.map_err(|problem| ConfigError::Invalid { file, problem })?;
        Ok(self)
    }
}

/// Changes the user's `config.toml`, keeping its comments and order.
///
/// The result is checked first, so a bad change leaves the file as it was.
pub fn edit(
    home: &Home,
    change: impl FnOnce(&mut toml_edit::DocumentMut),
) -> Result<(), ConfigError> {
    let path = home.config_file();
    let file = path.display().to_string();
    let before =
        crate::system::disk::read_text_if_present(&path, document::SIZE_LIMIT)?.unwrap_or_default();
    let mut settings = before.parse().map_err(|error: toml_edit::TomlError| {
        ConfigError::Invalid { file: file.clone(), problem: error.message().to_owned() }
    })?;
    change(&mut settings);
    let after = settings.to_string();
    document::parse::<Config>(&after, document::Toml, &file)?.validated(file)?;
    Ok(crate::system::disk::write_atomic(&path, after)?)
}
