//! What the judge answers.

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Read(ReadCommand),
    /// Not proven to read. The reason is a phrase that follows "because".
    Ask {
        reason: String,
    },
    /// Never empty.
    Destructive(Vec<Danger>),
}

/// A command that is proven to read. Only the judge makes one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReadCommand {
    pub(super) script: String,
    pub(super) probe: Option<String>,
    pub(super) may_show_secrets: bool,
}

impl ReadCommand {
    /// The re-quoted parse, which means the same in dash, BusyBox ash and bash. Run it in a subshell.
    pub fn script(&self) -> &str {
        &self.script
    }

    /// Shell text to run first, in a subshell in the same folder. It prints, each ended by NUL, the
    /// resolved path of every file whose content the command reads and of every folder it searches;
    /// paths in a container start with `container:`. It fails where the proof does not hold.
    pub fn probe(&self) -> Option<&str> {
        self.probe.as_deref()
    }

    pub fn may_show_secrets(&self) -> bool {
        self.may_show_secrets
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Danger {
    /// A short phrase for the preview, such as `deletes /srv/data`. It quotes the command, unmasked.
    pub what: String,
    pub removes: Vec<Removed>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Removed {
    pub kind: Kind,
    /// `None` when the command does not say which, as with `prune` or `$(...)`.
    pub name: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Container,
    Volume,
    Stack,
    Path,
}
