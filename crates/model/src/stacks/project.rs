use quaymaster_text::quote;
use serde::{Deserialize, Serialize};

use crate::files::path;

/// What Compose looks for in a folder, in its order.
pub const DEFAULT_FILES: [&str; 4] = ["compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml"];
pub const OVERRIDE_FILES: [&str; 4] =
    ["compose.override.yml", "compose.override.yaml", "docker-compose.override.yml", "docker-compose.override.yaml"];

/// What Compose must be told to see a stack as its containers were made. All paths are absolute.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Project {
    pub name: String,
    /// The name was given with `-p`, so the files do not decide it.
    pub is_name_fixed: bool,
    pub folder: String,
    pub files: Vec<String>,
    /// The files were given with `-f`, so Compose must not look for its own.
    pub are_files_fixed: bool,
    /// Given with `--env-file`. Empty: the folder's `.env`.
    pub named_env_files: Vec<String>,
}

impl Project {
    /// In the order in which they are read: the last one wins.
    pub fn env_files(&self) -> Vec<String> {
        match self.named_env_files.as_slice() {
            [] => vec![path::join(&self.folder, ".env")],
            named => named.to_vec(),
        }
    }

    pub fn all_files(&self) -> Vec<String> {
        [self.files.clone(), self.env_files()].concat()
    }

    /// A path as short as it can be from the folder.
    pub fn short<'a>(&self, file: &'a str) -> &'a str {
        path::below(file, &self.folder).filter(|rest| !rest.is_empty() && !rest.starts_with('-')).unwrap_or(file)
    }

    /// `docker compose` with its options, for a shell that is in the folder.
    pub fn command(&self) -> String {
        format!("docker compose -p {}{}", quote::word(&self.name), self.file_options(""))
    }

    /// `root` is shell text that goes before each path outside the folder.
    pub fn file_options(&self, root: &str) -> String {
        let option = |flag: &str, file: &String| match self.short(file) {
            short if short == file => format!(" {flag} {root}{}", quote::word(file)),
            short => format!(" {flag} {}", quote::word(short)),
        };
        let files = self.files.iter().filter(|_| self.are_files_fixed);
        let is_elsewhere = files.clone().next().is_some_and(|first| path::parent(first) != self.folder);
        let folder = is_elsewhere.then(|| " --project-directory .".to_owned());
        let env_files = self.named_env_files.iter().map(|file| option("--env-file", file));
        folder.into_iter().chain(files.map(|file| option("-f", file))).chain(env_files).collect()
    }
}
