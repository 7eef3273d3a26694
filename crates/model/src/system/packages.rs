//! Packages, and the programs that manage them.

use serde::Serialize;

use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PackageManager {
    Apt,
    Dnf,
    Apk,
}

/// May have a version or an architecture. Never an option, a pattern, a path or a URL.
#[derive(Clone, Debug)]
pub struct PackageName(String);

impl PackageName {
    pub fn new(name: &str) -> Result<Self> {
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "+-._:=~".contains(c));
        // To apt, `install name-` means remove.
        if is_plain && name.len() <= 200 && name.starts_with(char::is_alphanumeric) && !name.ends_with('-') {
            return Ok(Self(name.to_owned()));
        }
        let shown: String = name.chars().take(60).collect();
        Err(Error::argument(format!("`{shown}` is not a package's name."), "Give names such as curl or curl=8.14.1-2."))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether this names that package, leaving versions and architectures aside.
    pub fn names(&self, package: &str) -> bool {
        self.0.split(['=', ':']).next() == package.split(':').next()
    }
}

#[derive(Serialize)]
pub struct Update {
    pub name: String,
    pub installed: Option<String>,
    pub available: String,
}

#[derive(Serialize)]
pub struct Package {
    pub name: String,
    pub summary: String,
}
