//! Decides whether a host's key is the right one. The user's files are only read; keys seen for
//! the first time go into a file of the same format in the state folder.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use aws_lc_rs::hmac;
use quaymaster_model::{Code, Error, Result};
use russh::Preferred;
use russh::keys::ssh_key::known_hosts::{Entry, HostPatterns, Marker};
use russh::keys::{Algorithm, Certificate, HashAlg, PublicKey, PublicKeyOrCertificate};

use super::config::Hop;

const LARGEST_FILE: u64 = 64 << 20;

pub struct KnownHosts {
    label: String,
    name: String,
    strict: bool,
    record: PathBuf,
    /// The lines about this host.
    lines: Vec<Line>,
}

struct Line {
    entry: Entry,
    file: PathBuf,
}

impl KnownHosts {
    pub fn read(hop: &Hop, state_dir: &Path) -> Self {
        let record = state_dir.join("known_hosts");
        let mut lines: Vec<Line> = hop.known_hosts.iter().flat_map(|file| lines_about(&hop.key_name, file)).collect();
        // A key that the user has recorded replaces the one that we did.
        if lines.iter().all(|line| line.entry.marker().is_some()) {
            lines.extend(lines_about(&hop.key_name, &record));
        }
        Self { label: hop.to_string(), name: hop.key_name.clone(), strict: hop.strict, record, lines }
    }

    /// Recorded types come first, or a host with several keys would seem to have changed.
    pub fn key_types(&self) -> Vec<Algorithm> {
        let is_recorded = |offered: &Algorithm| {
            self.marked(None).any(|line| match (line.entry.public_key().algorithm(), offered) {
                (Algorithm::Rsa { .. }, Algorithm::Rsa { .. }) => true,
                (recorded, offered) => recorded == *offered,
            })
        };
        let mut types = Preferred::default().key.into_owned();
        types.sort_by_key(|offered| !is_recorded(offered));
        types
    }

    pub fn certificate_types(&self) -> Vec<Algorithm> {
        self.marked(Some(Marker::CertAuthority)).next().map(|_| self.key_types()).unwrap_or_default()
    }

    pub fn check(&self, presented: &PublicKeyOrCertificate) -> Result<()> {
        let (key, certificate) = match presented {
            PublicKeyOrCertificate::PublicKey { key, .. } => (PublicKey::from(key.key_data().clone()), None),
            PublicKeyOrCertificate::Certificate(signed) => (signed.public_key().clone().into(), Some(signed)),
        };
        let is_revoked = |line: &&Line| {
            let revoked = line.entry.public_key().key_data();
            revoked == key.key_data() || certificate.is_some_and(|signed| signed.signature_key() == revoked)
        };
        if let Some(line) = self.marked(Some(Marker::Revoked)).find(is_revoked) {
            let (label, file) = (&self.label, line.file.display());
            let message = format!("The host key of {label}, {}, is revoked in {file}.", fingerprint(&key));
            return Err(Error::new(Code::HostKeyChanged, message, "Give the host a new key."));
        }
        if certificate.is_some_and(|certificate| self.vouches_for(certificate)) {
            // Recorded too, so that an impostor with a bare key does not pass as a first contact.
            if self.marked(None).next().is_none() {
                let _ = self.record(&key);
            }
            return Ok(());
        }
        if self.marked(None).next().is_some() {
            return self.compare(&key, self.marked(None));
        }
        if self.strict {
            return Err(Error::new(
                Code::HostKeyUnknown,
                format!("The host key of {}, {}, is unknown, and checking is strict.", self.label, fingerprint(&key)),
                "A person can check that fingerprint and add the key to known_hosts, by connecting once with ssh.",
            ));
        }
        let recorded = self.record(&key).map_err(|cause| {
            let message =
                format!("Cannot record the host key of {} in {}: {cause}.", self.label, self.record.display());
            Error::new(Code::StateUnavailable, message, "Make that folder writable, or add the key to known_hosts.")
        })?;
        self.compare(&key, recorded.iter())
    }

    fn marked(&self, marker: Option<Marker>) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(move |line| line.entry.marker() == marker.as_ref())
    }

    fn vouches_for(&self, certificate: &Certificate) -> bool {
        let authorities = self.marked(Some(Marker::CertAuthority));
        let authorities: Vec<_> =
            authorities.map(|line| line.entry.public_key().fingerprint(HashAlg::Sha256)).collect();
        let host = self.name.strip_prefix('[').and_then(|rest| rest.split(']').next()).unwrap_or(&self.name);
        let names = certificate.valid_principals();
        certificate.cert_type().is_host()
            && certificate.critical_options().is_empty()
            && certificate.validate(&authorities).is_ok()
            && names.iter().any(|name| matches(name, host))
    }

    fn compare<'a>(&self, key: &PublicKey, recorded: impl Iterator<Item = &'a Line>) -> Result<()> {
        let recorded: Vec<&Line> = recorded.collect();
        if recorded.iter().any(|line| line.entry.public_key().key_data() == key.key_data()) {
            return Ok(());
        }
        let same_type = recorded.iter().find(|line| line.entry.public_key().algorithm() == key.algorithm());
        let line = same_type.or(recorded.first()).ok_or_else(|| Error::internal("a host key was not recorded"))?;
        let (old, new, file) = (fingerprint(line.entry.public_key()), fingerprint(key), line.file.display());
        Err(Error::new(
            Code::HostKeyChanged,
            format!("The host key of {} has changed from {old} to {new}. No login was tried.", self.label),
            format!(
                "Someone may be in between. If a person confirms the new key, they can forget the old one with \
                 `ssh-keygen -R '{}' -f '{file}'`.",
                self.name
            ),
        ))
    }

    /// Returns what is recorded now: another process may have been first.
    fn record(&self, key: &PublicKey) -> io::Result<Vec<Line>> {
        crate::platform::create_private_folder(self.record.parent().unwrap_or(&self.record))?;
        let mut file = crate::platform::private_file().read(true).append(true).create(true).open(&self.record)?;
        file.lock()?;
        if lines_about(&self.name, &self.record).is_empty() {
            let mut before = Vec::new();
            file.read_to_end(&mut before)?;
            let gap = if before.last().is_some_and(|&last| last != b'\n') { "\n" } else { "" };
            file.write_all(format!("{gap}{} {}\n", self.name, key.to_openssh().map_err(io::Error::other)?).as_bytes())?;
            tracing::info!("trusting the new host key of {}: {}", self.label, fingerprint(key));
        }
        Ok(lines_about(&self.name, &self.record))
    }
}

fn fingerprint(key: &PublicKey) -> String {
    format!("{} {}", key.algorithm(), key.fingerprint(HashAlg::Sha256))
}

/// Lines that cannot be understood are passed over, as ssh does.
fn lines_about(name: &str, file: &Path) -> Vec<Line> {
    let mut bytes = Vec::new();
    let _ = File::open(file).and_then(|file| file.take(LARGEST_FILE).read_to_end(&mut bytes));
    let text = String::from_utf8_lossy(&bytes);
    let lines = text.lines().map(str::trim).filter(|line| !line.starts_with('#'));
    let entries = lines.filter_map(|line| {
        let fields = if line.starts_with('@') { 4 } else { 3 };
        line.split_whitespace().take(fields).collect::<Vec<_>>().join(" ").parse::<Entry>().ok()
    });
    entries.filter(|entry| names(entry.host_patterns(), name)).map(|entry| Line { entry, file: file.into() }).collect()
}

fn names(patterns: &HostPatterns, name: &str) -> bool {
    match patterns {
        HostPatterns::HashedName { salt, hash } => {
            hmac::verify(&hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, salt), name.as_bytes(), hash).is_ok()
        }
        HostPatterns::Patterns(patterns) => {
            let mut excluded = patterns.iter().filter_map(|pattern| pattern.strip_prefix('!'));
            patterns.iter().any(|pattern| matches(pattern, name)) && !excluded.any(|pattern| matches(pattern, name))
        }
    }
}

/// Only `*` and `?` are special.
fn matches(pattern: &str, name: &str) -> bool {
    if !pattern.contains(['*', '?']) {
        return pattern.eq_ignore_ascii_case(name);
    }
    let pattern = regex::escape(&pattern.to_lowercase()).replace(r"\*", ".*").replace(r"\?", ".");
    regex::Regex::new(&format!("^{pattern}$")).is_ok_and(|pattern| pattern.is_match(name))
}
