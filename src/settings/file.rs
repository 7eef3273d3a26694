//! The TOML file.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use quaymaster_engine::{Protected, Retention};
use quaymaster_model::Result;
use serde::Deserialize;

use super::{invalid, resolve};

const LARGEST_FILE: u64 = 1 << 20;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct File {
    pub approval: Option<String>,
    pub read_only: Option<bool>,
    pub toolsets: Option<Vec<String>>,
    pub state_dir: Option<PathBuf>,
    pub log_level: Option<String>,
    pub hosts: BTreeMap<String, FileHost>,
    pub protected: Protected,
    pub retention: Retention,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table such as [hosts.nas] with address = \"...\"")]
pub struct FileHost {
    pub address: Option<String>,
    pub approval: Option<String>,
    pub cert_path: Option<PathBuf>,
}

impl File {
    /// Relative paths in the file start in its folder.
    pub fn read(path: &Path) -> Result<Self> {
        let mut text = String::new();
        let read = std::fs::File::open(path).and_then(|file| file.take(LARGEST_FILE + 1).read_to_string(&mut text));
        let problem = match read {
            Ok(length) if length as u64 > LARGEST_FILE => Some("it is larger than 1 MiB".to_owned()),
            other => other.err().map(|cause| cause.to_string()),
        };
        if let Some(problem) = problem {
            return Err(invalid(
                format!("Cannot read {}: {problem}.", path.display()),
                "The settings file must be TOML, saved as UTF-8.",
            ));
        }
        let mut file: Self = toml::from_str(&text).map_err(|cause| {
            // The parser's own display quotes the line, which may hold a password.
            let start = cause.span().map_or(0, |span| span.start);
            let line = text.bytes().take(start).filter(|&byte| byte == b'\n').count() + 1;
            invalid(format!("{}, line {line}: {}.", path.display(), cause.message().trim()), "Mend that line.")
        })?;
        let folder = path.parent().unwrap_or(path);
        let paths = file.hosts.values_mut().map(|host| &mut host.cert_path).chain([&mut file.state_dir]);
        paths.flatten().for_each(|path| *path = resolve(path, folder));
        Ok(file)
    }
}
