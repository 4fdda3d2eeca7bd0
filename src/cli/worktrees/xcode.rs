//! The `kitchen worktrees` commands for Xcode's build folders.

use std::path::PathBuf;

use serde_json::json;

use crate::cli::{Context, Failure};
use crate::system::disk::name_of;
use crate::system::git::{GitError, Repo};
use crate::tasks::worktrees::xcode::{self, BuildFolder, DerivedData, Place};
use crate::tasks::worktrees::{self, size};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Group Xcode's build folders by where their project is
    #[command(after_help = "Example:\n  kitchen worktrees derived-data")]
    DerivedData {
        #[command(flatten)]
        root: Root,
    },
    /// List Xcode's build folders whose project is gone and, with --yes, delete them
    #[command(after_help = "Example:\n  kitchen worktrees prune-orphans --yes")]
    PruneOrphans {
        /// Delete them
        #[arg(long)]
        yes: bool,
        #[command(flatten)]
        root: Root,
    },
    /// Print a worktree's own Xcode build folder
    #[command(
        after_help = "Example:\n  xcodebuild -derivedDataPath \"$(kitchen worktrees dd-path)\" build"
    )]
    DdPath {
        /// The worktree [default: the current one]
        name: Option<String>,
        #[command(flatten)]
        root: Root,
    },
}

#[derive(Debug, clap::Args)]
pub struct Root {
    /// The DerivedData folder [default: tasks.derived_data, else Xcode's]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
}

impl Root {
    fn locate(self, context: &Context) -> Result<DerivedData, Failure> {
        Ok(match self.root {
            Some(root) => DerivedData(context.folder.join(root)),
            None => DerivedData::locate(&context.config()?.tasks, &context.home, &context.env),
        })
    }
}

pub fn run(command: Command, context: &Context) -> Result<(), Failure> {
    match command {
        Command::DerivedData { root } => list(&root.locate(context)?, context),
        Command::PruneOrphans { yes, root } => prune_orphans(&root.locate(context)?, yes, context),
        Command::DdPath { name, root } => {
            let repo = context.repo()?;
            let checkout = match name {
                Some(name) => worktrees::find(&repo, &context.folder, &name)?,
                None => repo.here().to_owned(),
            };
            let path = root.locate(context)?.own_folder(&checkout);
            context.print(&json!({"path": path.to_string_lossy()}), |_| path.display().to_string())
        }
    }
}

fn list(root: &DerivedData, context: &Context) -> Result<(), Failure> {
    let checkouts = match Repo::discover(&context.folder, &context.env) {
        Err(GitError::NotARepository(_)) => Vec::new(),
        repo => repo?.worktrees()?,
    };
    context.print(&root.survey(&checkouts, |_| true)?, |folders| match folders[..] {
        [] => format!("No build folders in {}", root.0.display()),
        _ => {
            folders.chunk_by(|a, b| a.place == b.place).map(group).collect::<Vec<_>>().join("\n\n")
        }
    })
}

fn prune_orphans(root: &DerivedData, yes: bool, context: &Context) -> Result<(), Failure> {
    let gone = root.survey(&[], |place| place == Place::Gone)?;
    if yes {
        xcode::delete_orphans(&context.person()?.approve(gone.clone()))?;
    }
    let bytes = total(&gone);
    context.print(&json!({"folders": gone, "bytes": bytes, "deleted": yes}), |_| {
        match (&gone[..], yes) {
            ([], _) => "No build folder has lost its project.".into(),
            (_, true) => format!("{}\nFreed {}.", group(&gone), size::show(bytes)),
            (_, false) => {
                format!("{}\nNothing was deleted. Add --yes to delete them.", group(&gone))
            }
        }
    })
}

fn total(folders: &[BuildFolder]) -> u64 {
    folders.iter().map(|folder| folder.bytes).sum()
}

/// Folders that share a place, under its heading.
fn group(folders: &[BuildFolder]) -> String {
    let heading = folders
        .first()
        .map(|first| format!("{}: {}", first.place.title(), size::show(total(folders))));
    let line = |folder: &BuildFolder| {
        let project = folder.project.as_ref().map(|project| format!("  {}", project.display()));
        format!(
            "{:>10}  {}{}",
            size::show(folder.bytes),
            name_of(&folder.path),
            project.unwrap_or_default()
        )
    };
    heading.into_iter().chain(folders.iter().map(line)).collect::<Vec<_>>().join("\n")
}
