//! The environment that a client lends to the programs that it asks for.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Environment variables. They hold keys, so they cross the socket but are never stored or logged.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<(OsString, OsString)>", into = "Vec<(OsString, OsString)>")]
pub struct Env(Arc<BTreeMap<OsString, OsString>>);

impl Env {
    pub fn current() -> Self {
        std::env::vars_os().collect::<Vec<_>>().into()
    }

    /// A variable's value. An empty one counts as unset.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        let value = self.0.get(OsStr::new(name))?;
        (!value.is_empty()).then_some(value)
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.to_str()
    }

    #[must_use]
    pub fn with(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        Arc::make_mut(&mut self.0).insert(name.into(), value.into());
        self
    }

    #[must_use]
    pub fn without<S: AsRef<OsStr>>(mut self, names: impl IntoIterator<Item = S>) -> Self {
        for name in names {
            if self.0.contains_key(name.as_ref()) {
                Arc::make_mut(&mut self.0).remove(name.as_ref());
            }
        }
        self
    }

    pub fn iter(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.0.iter()
    }
}

impl From<Vec<(OsString, OsString)>> for Env {
    fn from(pairs: Vec<(OsString, OsString)>) -> Self {
        Self(Arc::new(pairs.into_iter().collect()))
    }
}

impl From<Env> for Vec<(OsString, OsString)> {
    fn from(env: Env) -> Self {
        Arc::unwrap_or_clone(env.0).into_iter().collect()
    }
}

impl fmt::Debug for Env {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Env({} variables)", self.0.len())
    }
}
