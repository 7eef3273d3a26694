//! The files that file tools and unasked commands keep away from.

use std::path::Path;
use std::sync::LazyLock;

use globset::{GlobBuilder, GlobSet};

use crate::{Code, Error, Result};

/// The names of env files, private keys and credential files.
const PROTECTED_NAMES: &[&str] = &[
    ".env",
    ".env.*",
    "*.env",
    ".envrc",
    "id_rsa*",
    "id_dsa*",
    "id_ecdsa*",
    "id_ed25519*",
    "ssh_host_*_key",
    "*.key",
    "*key.pem",
    "privkey*.pem",
    "*.p12",
    "*.pfx",
    "*.ppk",
    "*.jks",
    "*.keystore",
    "*.kdbx",
    "*.keytab",
    ".netrc",
    ".pgpass",
    ".my.cnf",
    ".npmrc",
    ".pypirc",
    ".git-credentials",
    ".htpasswd",
    ".smbcredentials",
    ".vault-token",
    "credentials",
    "credentials.json",
    "credentials.toml",
    "secrets.yaml",
    "secrets.yml",
    "secrets.json",
    "acme.json",
    "rclone.conf",
    "kubeconfig",
    "shadow",
    "shadow-",
    "gshadow",
    "gshadow-",
    "environ",
    "*.tfstate",
];

/// Files that are known by their folder.
const PROTECTED_PATHS: &[&str] = &[
    "**/.ssh/**",
    "**/.gnupg/**",
    "**/.docker/config.json",
    "**/.kube/config",
    "**/.config/gh/hosts.yml",
    "/run/secrets/**",
    "/etc/ssl/private/**",
    "/etc/wireguard/**",
    "/etc/pve/priv/**",
    "/proc/kcore",
    "/proc/*/mem",
    "/dev/mem",
];

/// What the patterns above would catch, but holds no secret.
const PUBLIC_NAMES: &[&str] = &["*.pub", "*.example", "*.sample", "*.template", "*.dist", "known_hosts", "pubkey.pem"];

struct Patterns {
    protected: GlobSet,
    public: GlobSet,
}

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
    let anywhere = |names: &'static [&str]| names.iter().map(|name| format!("**/{name}"));
    let set = |patterns: Vec<String>| {
        let globs = patterns.iter().flat_map(|pattern| GlobBuilder::new(pattern).literal_separator(true).build());
        GlobSet::new(globs).expect("the patterns are valid")
    };
    Patterns {
        protected: set(anywhere(PROTECTED_NAMES).chain(PROTECTED_PATHS.iter().map(|&path| path.to_owned())).collect()),
        public: set(anywhere(PUBLIC_NAMES).collect()),
    }
});

/// Paths given to it must be absolute, with their links resolved.
#[derive(Clone, Debug, Default)]
pub struct Fence {
    /// Empty: anywhere.
    pub roots: Vec<String>,
    /// Quaymaster's own settings and state.
    pub own: Vec<String>,
    /// False in a sandbox.
    pub guards_secrets: bool,
}

impl Fence {
    /// Stack tools go wherever a stack is, and handle its `.env`.
    pub fn for_stacks(self) -> Self {
        Self { own: self.own, ..Self::default() }
    }

    pub fn check(&self, path: &str) -> Result<()> {
        self.check_reach(path)?;
        if self.is_protected(path) {
            let message = format!("{path} is protected, as an env, key or credential file.");
            let next = if crate::files::path::name(path).contains("env") {
                "If it is a stack's, use get_stack and update_stack_env. Otherwise ask the user."
            } else {
                "Ask the user to read or change it."
            };
            return Err(Error::new(Code::Protected, message, next));
        }
        Ok(())
    }

    /// Like `check`, for what does not show or alter a file's content.
    pub fn check_reach(&self, path: &str) -> Result<()> {
        let is_under = |folder: &String| Path::new(path).starts_with(folder);
        if self.own.iter().any(is_under) {
            return Err(Error::new(
                Code::Protected,
                format!("{path} belongs to Quaymaster itself."),
                "Only the user can touch it.",
            ));
        }
        if !self.roots.is_empty() && !self.roots.iter().any(is_under) {
            let next = format!("The file roots are: {}.", self.roots.join(", "));
            return Err(Error::new(Code::Protected, format!("{path} is outside the file roots."), next));
        }
        Ok(())
    }

    pub fn is_protected(&self, path: &str) -> bool {
        let path = path.to_lowercase();
        self.guards_secrets && PATTERNS.protected.is_match(&path) && !PATTERNS.public.is_match(&path)
    }

    /// Whether a walk of this folder would come to Quaymaster's own files.
    pub fn holds_own(&self, folder: &str) -> bool {
        self.own.iter().any(|own| Path::new(own).starts_with(folder))
    }

    pub fn protected_names(&self) -> &'static [&'static str] {
        if self.guards_secrets { PROTECTED_NAMES } else { &[] }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_protected_and_their_neighbours_are_not() {
        let fence = Fence { guards_secrets: true, ..Fence::default() };
        for path in [
            "/a/.env",
            "/a/.ENV.prod",
            "/a/db.env",
            "/root/.ssh/work",
            "/etc/shadow",
            "/proc/1/environ",
            "/run/secrets/db",
        ] {
            assert!(fence.check(path).is_err(), "{path}");
            assert!(Fence::default().check(path).is_ok(), "{path}");
        }
        for path in
            ["/a/.env.example", "/root/.ssh/id_rsa.pub", "/a/cert.pem", "/a/environment.yml", "/a/.env/bin/activate"]
        {
            assert!(fence.check(path).is_ok(), "{path}");
        }
    }

    #[test]
    fn a_root_is_a_folder_and_not_a_prefix() {
        let fence = Fence { roots: vec!["/srv/app".into()], ..Fence::default() };
        assert!(fence.check("/srv/app/x").is_ok() && fence.check("/srv/apple").is_err());
    }
}
