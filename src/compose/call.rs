//! Finding the Compose calls in a command, and reading the files that they name.

use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use yaml_rust2::{Yaml, YamlLoader};

use crate::disk;
use crate::shell::{self, Command};

pub const NAME_VARIABLE: &str = "COMPOSE_PROJECT_NAME";
const DEFAULT_FILES: [&str; 4] =
    ["compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml"];
const FILE_LIMIT: ByteSize = ByteSize::mib(1);
/// How many shell scripts are read for one command.
const SCRIPT_LIMIT: usize = 16;
/// Options of `docker` and of Compose whose value is the next word.
const TAKE_A_VALUE: [&str; 16] = [
    "-p",
    "--project-name",
    "-f",
    "--file",
    "--env-file",
    "--project-directory",
    "--profile",
    "--ansi",
    "--progress",
    "--parallel",
    "-H",
    "--host",
    "-c",
    "--context",
    "--config",
    "--log-level",
];

/// One call of Compose.
#[derive(Debug, Default)]
pub struct Call {
    folder: PathBuf,
    /// From an option or a variable of the command's own.
    name: Option<String>,
    files: Vec<PathBuf>,
    env_files: Vec<PathBuf>,
    project_folder: Option<PathBuf>,
}

/// The calls in `command` and in the shell scripts of the checkout that it runs.
pub fn find(command: &str, checkout: &Path) -> Vec<Call> {
    let mut reader =
        Reader { folder: checkout.to_owned(), exported: None, scripts: 0, calls: Vec::new() };
    reader.read(command);
    reader.calls
}

struct Reader {
    folder: PathBuf,
    exported: Option<String>,
    scripts: usize,
    calls: Vec<Call>,
}

impl Reader {
    fn read(&mut self, text: &str) {
        if !text.contains("compose") && !text.contains(".sh") {
            return;
        }
        // What cannot be parsed cannot run either, and that is reported when it is tried.
        for command in shell::parse(text).map(|script| script.commands).unwrap_or_default() {
            let assigned = command.assignments.iter().rfind(|it| it.name == NAME_VARIABLE);
            let name = assigned
                .map(|it| it.value.text.clone())
                .or(self.exported.clone())
                .filter(|it| !it.is_empty());
            match command.program() {
                None | Some("export") => self.exported = name,
                Some("cd") => self.folder.extend(
                    command.arguments().first().filter(|it| it.is_literal).map(|it| &it.text),
                ),
                Some("docker" | "docker-compose") => {
                    self.calls.extend(Call::of(&command, &self.folder, name))
                }
                Some(program) => {
                    let words = if matches!(program, "sh" | "bash" | "." | "source") {
                        &command.words[..]
                    } else {
                        &command.words[..1]
                    };
                    if let Some(script) =
                        words.iter().find(|word| word.is_literal && word.text.ends_with(".sh"))
                    {
                        self.read_script(&self.folder.join(&script.text), name);
                    }
                }
            }
        }
    }

    fn read_script(&mut self, path: &Path, name: Option<String>) {
        self.scripts += 1;
        if let Some(text) = (self.scripts <= SCRIPT_LIMIT).then(|| read(path)).flatten() {
            let outer = (self.folder.clone(), std::mem::replace(&mut self.exported, name));
            self.read(&text);
            (self.folder, self.exported) = outer;
        }
    }
}

impl Call {
    fn of(command: &Command, folder: &Path, name: Option<String>) -> Option<Self> {
        let mut call = Self { folder: folder.to_owned(), name, ..Self::default() };
        let mut is_compose = command.program() == Some("docker-compose");
        let mut words = command.arguments().iter().map(|word| word.text.as_str());
        loop {
            let word = words.next()?;
            let (option, value) = match word.split_once('=') {
                _ if TAKE_A_VALUE.contains(&word) => (word, words.next()?),
                Some(pair) if word.starts_with('-') => pair,
                _ if word.starts_with("--") => continue,
                _ if word.starts_with('-') => word.split_at_checked(2)?,
                _ if word == "compose" && !is_compose => {
                    is_compose = true;
                    continue;
                }
                // Options after the subcommand are its own: `run -p` publishes a port.
                _ => return (is_compose && word != "version").then_some(call),
            };
            match option {
                "-p" | "--project-name" => call.name = Some(value.to_owned()),
                "-f" | "--file" => call.files.push(folder.join(value)),
                "--env-file" => call.env_files.push(folder.join(value)),
                "--project-directory" => call.project_folder = Some(folder.join(value)),
                _ => {}
            }
        }
    }

    /// By Compose's own order: option, variable, env file, then the last file with a `name:`.
    pub fn project_name(&self, inherited: Option<&str>) -> Option<String> {
        let in_env_file = |file: &PathBuf| {
            let text = read(file)?;
            let pairs = dotenvy::from_read_iter(text.as_bytes()).flatten();
            pairs.filter(|(name, _)| name == NAME_VARIABLE).last().map(|(_, value)| value)
        };
        let default = [self.project_folder().join(".env")];
        let env_files = if self.env_files.is_empty() { &default[..] } else { &self.env_files };
        let named = self.name.clone().or(inherited.map(str::to_owned));
        let named = named
            .or_else(|| env_files.iter().rev().find_map(in_env_file))
            .filter(|name| !name.is_empty());
        named.or_else(|| {
            self.documents().rev().find_map(|document| document["name"].as_str().map(str::to_owned))
        })
    }

    pub fn wanted_env_files(&self) -> Vec<PathBuf> {
        let mut wanted = self.env_files.clone();
        for document in self.documents() {
            for service in
                document["services"].as_hash().into_iter().flat_map(|services| services.values())
            {
                let listed = &service["env_file"];
                let entries = listed.as_vec().map_or(std::slice::from_ref(listed), Vec::as_slice);
                let paths =
                    entries.iter().filter_map(|entry| entry.as_str().or(entry["path"].as_str()));
                wanted.extend(paths.map(|path| self.project_folder().join(path)));
            }
        }
        wanted
    }

    fn project_folder(&self) -> &Path {
        self.project_folder
            .as_deref()
            .or(self.files.first().and_then(|file| file.parent()))
            .unwrap_or(&self.folder)
    }

    fn documents(&self) -> impl DoubleEndedIterator<Item = Yaml> {
        let default = DEFAULT_FILES
            .iter()
            .map(|name| self.project_folder().join(name))
            .find(|file| file.is_file());
        let overrides = default
            .iter()
            .flat_map(|file| ["override.yaml", "override.yml"].map(|end| file.with_extension(end)));
        let files = if self.files.is_empty() {
            default.iter().cloned().chain(overrides).collect()
        } else {
            self.files.clone()
        };
        files.into_iter().filter_map(|file| YamlLoader::load_from_str(&read(&file)?).ok()?.pop())
    }
}

/// A file that cannot be read names nothing. Compose reports it when it runs.
fn read(path: &Path) -> Option<String> {
    path.is_file().then(|| disk::read_text(path, FILE_LIMIT).ok()).flatten()
}
