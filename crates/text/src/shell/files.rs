//! Which files a command reads, and whether what it prints can hold secrets.

use super::argument::{Argument, Shape};
use super::prove::Prover;
use super::{Proof, excerpt, glob, parse};

/// Patterns for `case`, which the probe applies again to resolved paths.
pub(super) const LOGS: &str = "/var/log|/var/log/*|*.log|*.log.?|*.log.??|*.log.gz|*.log.*.gz";
pub(super) const FACTS: &str = "/etc/*-release|/usr/lib/os-release|/etc/*_version|/etc/passwd|/etc/group|/etc/hosts|\
    /etc/hostname|/etc/issue|/etc/shells|/etc/services|/etc/timezone|*/resolv.conf|*/stub-resolv.conf|/proc/*info|\
    /proc/loadavg|/proc/uptime|/proc/version|/proc/*stat|/proc/*stats|/proc/swaps|/proc/partitions|/proc/modules|\
    /proc/*mounts|/proc/filesystems|/proc/interrupts|/proc/net/*|/proc/*/net/*|/proc/sys/*|/proc/pressure/*|\
    /proc/*/status|/proc/*/limits|/proc/*/io|/proc/*/cgroup|/sys/*";
/// Docker's own log files, which are as secret as `docker logs`.
pub(super) const CONTAINER_LOGS: &str = "*-json.log*";
/// Memory and environments, and ways into another process's view of the files.
pub(super) const NEVER_READ: &str = "/proc/*/environ|/proc/*/mem|/proc/kcore|/proc/kmsg|/proc/*/root|/proc/*/root/*|\
    /proc/*/cwd|/proc/*/cwd/*|/proc/*/fd|/proc/*/fd/*";
/// Where keys and credentials lie under any name.
const GUARDED_FOLDERS: &[&str] =
    &[".ssh", ".gnupg", ".docker", ".kube", "gh", "secrets", "private", "priv", "wireguard"];
const GENERATORS: &[&str] = &["/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"];
const MOST_READS: usize = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Exposure {
    #[default]
    None,
    /// A secret is an accident here, so the text is masked but may be sliced.
    Logs,
    /// Masking goes by whole values and their names, so only whole lines may be picked.
    Secrets,
}

/// The text that passes through a pipe.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Flow {
    pub exposure: Exposure,
    /// The first of the reads that it may come from.
    first_read: Option<usize>,
}

impl Flow {
    pub fn of(exposure: Exposure) -> Flow {
        Flow { exposure, first_read: None }
    }

    pub fn join(self, other: Flow) -> Flow {
        let first_read = self.first_read.into_iter().chain(other.first_read).min();
        Flow { exposure: self.exposure.max(other.exposure), first_read }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    /// The program reads nothing from a folder.
    File,
    /// The program would read the files in a folder, which is not proven.
    FileOnly,
    /// A search that is known to skip protected names and links.
    Tree,
    /// `grep -r`, which in BusyBox skips neither.
    GrepTree,
    /// `grep -R`, which follows links.
    GrepLinks,
}

pub(super) struct Read {
    /// As shell text.
    pub path: String,
    pub is_glob: bool,
    pub access: Access,
    pub folder: Vec<String>,
    pub container: Option<String>,
    /// It was taken for a log or a fact by its name, which a link could belie.
    pub is_sliced: bool,
}

/// The names of the folders that a search stays out of. Where no file is protected, none is.
pub(super) fn guarded_folders(protected_names: &[&str]) -> &'static [&'static str] {
    if protected_names.is_empty() { &[] } else { GUARDED_FOLDERS }
}

impl Prover<'_> {
    pub fn read(&mut self, file: &Argument, access: Access) -> Proof<Flow> {
        let (path, text) = (file.path()?.to_owned(), file.text.as_str());
        if text == "-" || GENERATORS.contains(&text) {
            return Ok(Flow::default());
        }
        self.check_name(file)?;
        if text.starts_with("/dev/") && !text.starts_with("/dev/shm/") || glob::matches_any(NEVER_READ, text) {
            return Err(format!("it reads {}, which is a device or belongs to a process", excerpt(text)));
        }
        if self.reads.len() == MOST_READS {
            return Err(parse::TOO_COMPLEX.into());
        }
        let folder = match &self.folder {
            _ if text.starts_with('/') => Vec::new(),
            Some(steps) => steps.clone(),
            None => return Err(format!("the folder of {} is not known before it runs", excerpt(text))),
        };
        let (is_glob, container) = (file.shape == Shape::Glob, self.container.clone());
        self.reads.push(Read { path, is_glob, access, folder, container, is_sliced: false });
        let exposure = match text {
            _ if text.contains("..") || glob::matches(CONTAINER_LOGS, text) => Exposure::Secrets,
            // Not `None` for facts either, since a link may lead anywhere.
            _ if glob::matches_any(LOGS, text) || glob::matches_any(FACTS, text) => Exposure::Logs,
            _ => Exposure::Secrets,
        };
        self.exposure = self.exposure.max(exposure);
        Ok(Flow { exposure, first_read: Some(self.reads.len() - 1) })
    }

    pub fn check_name(&self, file: &Argument) -> Proof<()> {
        let name = &file.text.trim_end_matches('/').rsplit('/').next().unwrap_or_default().to_lowercase();
        let is_aimed = file.shape == Shape::Glob && !name.starts_with(['*', '?']) && name.len() < 256;
        let is_protected =
            |protected: &&str| glob::matches(protected, name) || is_aimed && glob::matches(name, protected);
        if self.protected_names.iter().any(is_protected) {
            return Err(format!("it reads {}, which is protected", excerpt(&file.text)));
        }
        Ok(())
    }

    /// Notes that `program` prints parts of lines, or prints them in another form.
    pub fn slice(&mut self, program: &str, flow: Flow) -> Proof<()> {
        if flow.exposure == Exposure::Secrets {
            return Err(format!("{} would cut or recode text that can hold secrets", excerpt(program)));
        }
        let first = flow.first_read.unwrap_or(self.reads.len());
        self.reads[first..].iter_mut().for_each(|read| read.is_sliced = true);
        Ok(())
    }
}
