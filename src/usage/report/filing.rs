//! Whose usage it is: from a thread's folder to its repository, task and client.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::{HashMap, HashMapExt};

use crate::agents::logs::{Key, Thread};
use crate::model::RepoNames;
use crate::model::config::usage::Amount;
use crate::model::config::{Config, document};
use crate::usage::history::{JobRow, ThreadRow};
use crate::usage::{History, UsageError};

/// The client of whatever no `[[repos]]` entry claims.
pub const UNASSIGNED: &str = "unassigned";
/// Where worktrees are commonly kept. This files one that was gone before git could be asked.
const WORKTREE_FOLDERS: [&str; 2] = ["/.claude/worktrees/", "/.worktrees/"];

#[derive(Debug)]
pub struct Filed {
    pub thread: Thread,
    /// Shared by the threads of one conversation.
    pub conversation: usize,
    pub job: Option<JobRow>,
    pub client: String,
    /// What an hour of the person's time costs the client.
    pub rate: Option<f64>,
    /// The main checkout, or the folder itself outside any repository.
    pub repo: String,
    pub task: Option<String>,
    /// The top of the linked worktree that it was in.
    pub worktree: Option<String>,
}

#[derive(Clone, Copy)]
struct Worktree<'a> {
    top: &'a str,
    repo: &'a str,
}

/// A `[[repos]]` entry.
#[derive(Debug)]
pub struct Entry {
    root: PathBuf,
    client: String,
    name: Option<String>,
    rate: Option<f64>,
}

/// What one report calls its repositories.
#[derive(Default)]
pub struct Names(HashMap<String, String>);

impl Names {
    /// A repository's name, and after it that of a task, as two repositories can each have one so called.
    pub fn place(&self, repo: &str, task: Option<&str>) -> String {
        let name = self.0.get(repo).map_or(name_of(repo), String::as_str);
        task.map_or(name.to_owned(), |task| format!("{name}/{task}"))
    }
}

pub struct Filing<'a> {
    history: &'a History,
    repos: Vec<Entry>,
    places: HashMap<String, Vec<String>>,
    threads: RefCell<HashMap<Key, Rc<Filed>>>,
    conversations: RefCell<HashMap<String, usize>>,
}

impl<'a> Filing<'a> {
    pub fn new(history: &'a History, config: &Config) -> rusqlite::Result<Self> {
        let mut filing = Self {
            history,
            repos: Vec::new(),
            places: history.places()?,
            threads: RefCell::default(),
            conversations: RefCell::default(),
        };
        for entry in &config.repos {
            let typed = entry.client.as_deref().map(str::trim).filter(|name| !name.is_empty());
            let typed = typed.unwrap_or(UNASSIGNED);
            let client = filing.spelling(typed).unwrap_or(typed).to_owned();
            let (name, rate) = (entry.name.clone(), entry.rate.map(Amount::get));
            filing.repos.push(Entry { root: entry.root(&history.home), client, name, rate });
        }
        Ok(filing)
    }

    pub fn entries(&self) -> &[Entry] {
        &self.repos
    }

    pub fn clients(&self) -> impl Iterator<Item = &str> {
        self.repos.iter().map(|entry| entry.client.as_str()).chain([UNASSIGNED])
    }

    /// Names that differ only in letter case are one client.
    fn spelling(&self, typed: &str) -> Option<&str> {
        let typed = typed.trim().to_lowercase();
        self.clients().find(|client| client.to_lowercase() == typed)
    }

    pub fn client_named(&self, typed: &str) -> Result<String, UsageError> {
        self.spelling(typed).map(str::to_owned).ok_or_else(|| {
            let clients: BTreeSet<&str> = self.clients().collect();
            UsageError::UnknownClient {
                name: typed.to_owned(),
                advice: document::advise(typed, clients),
            }
        })
    }

    pub fn configured(&self) -> impl Iterator<Item = &Path> {
        self.repos.iter().map(|entry| entry.root.as_path())
    }

    /// The entries at or above `folder`, so that a submodule goes with its repository.
    fn entries_around(&self, folder: &str) -> impl Iterator<Item = &Entry> {
        self.repos.iter().filter(move |entry| Path::new(folder).starts_with(&entry.root))
    }

    fn nearest_entry(&self, folder: &str) -> Option<&Entry> {
        let around = self.entries_around(folder);
        around.max_by_key(|entry| (entry.root.as_os_str().len(), entry.client != UNASSIGNED))
    }

    pub fn client_of(&self, repo: &str) -> &str {
        self.nearest_entry(repo).map_or(UNASSIGNED, |entry| &entry.client)
    }

    /// The nearest that one of `client`'s own entries gives.
    fn rate_of(&self, repo: &str, client: &str) -> Option<f64> {
        let rated = self.entries_around(repo).filter(|it| it.client == client && it.rate.is_some());
        rated.max_by_key(|entry| entry.root.as_os_str().len())?.rate
    }

    /// Names that tell `repos` apart. They give away no other repository, and a path only as far as
    /// that takes.
    pub fn names<'r>(&self, repos: impl IntoIterator<Item = &'r str>) -> Names {
        let mut namesakes = HashMap::<&str, Vec<&str>>::new();
        for repo in repos.into_iter().collect::<BTreeSet<_>>() {
            let mut own = self.repos.iter().filter(|entry| entry.root == Path::new(repo));
            let name = own.find_map(|entry| entry.name.as_deref()).unwrap_or(name_of(repo));
            namesakes.entry(name).or_default().push(repo);
        }
        let mut names = Names::default();
        for (name, repos) in namesakes {
            let all = repos.iter().fold(RepoNames::default(), |all, repo| {
                all.with(repo.into(), Some(name.to_owned()), None)
            });
            names
                .0
                .extend(repos.iter().map(|repo| ((*repo).to_owned(), all.of(repo.as_ref(), []))));
        }
        names
    }

    pub fn thread(&self, key: Key) -> rusqlite::Result<Rc<Filed>> {
        if let Some(filed) = self.threads.borrow().get(&key) {
            return Ok(Rc::clone(filed));
        }
        let filed = Rc::new(self.file(self.history.thread(key)?));
        self.threads.borrow_mut().insert(key, Rc::clone(&filed));
        Ok(filed)
    }

    fn file(&self, ThreadRow { thread, repo, job }: ThreadRow) -> Filed {
        let worktree = self.worktree_around(&thread.folder, repo.as_deref());
        let (repo, task) = match (&job, worktree) {
            (Some(job), _) => (job.repo.clone(), job.item.clone()),
            (None, Some(found)) => (found.repo.to_owned(), Some(name_of(found.top).to_owned())),
            (None, None) => (self.repo_around(&thread.folder, repo), None),
        };
        let worktree = worktree.map(|found| found.top.to_owned());
        let client = self.client_of(&repo).to_owned();
        let mut numbers = self.conversations.borrow_mut();
        let next = numbers.len();
        let conversation = *numbers.entry(thread.conversation.clone()).or_insert(next);
        Filed {
            rate: self.rate_of(&repo, &client),
            thread,
            conversation,
            job,
            client,
            repo,
            task,
            worktree,
        }
    }

    /// The worktree that `folder` is or was in. `repo` is what git said of the folder, if anything.
    fn worktree_around<'s>(&'s self, folder: &'s str, repo: Option<&str>) -> Option<Worktree<'s>> {
        let remembered = Path::new(folder).ancestors().filter_map(Path::to_str).find_map(|top| {
            // A submodule inside the worktree goes with it.
            let is_its = |owner: &&String| {
                repo.is_none_or(|repo| repo == *owner || Path::new(repo).starts_with(top))
            };
            Some(Worktree { top, repo: self.places.get(top)?.iter().find(is_its)? })
        });
        remembered.or_else(|| {
            let (root, rest) =
                WORKTREE_FOLDERS.iter().find_map(|usual| folder.split_once(usual))?;
            let task = rest.split('/').next()?;
            let top = &folder[..folder.len() - rest.len() + task.len()];
            repo.is_none().then_some(Worktree { top, repo: root })
        })
    }

    fn repo_around(&self, folder: &str, repo: Option<String>) -> String {
        let configured = self.nearest_entry(folder).map(|entry| &entry.root);
        // An entry inside what git found is nearer: the home folder may be a repository of dotfiles.
        match configured.filter(|root| repo.as_ref().is_none_or(|repo| root.starts_with(repo))) {
            Some(root) => root.to_string_lossy().into_owned(),
            None => repo.unwrap_or_else(|| folder.to_owned()),
        }
    }
}

/// The last part of a folder's path.
fn name_of(folder: &str) -> &str {
    folder.rsplit('/').next().unwrap_or(folder)
}
