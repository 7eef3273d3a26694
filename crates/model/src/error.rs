//! Every failure says what happened, whether anything changed, and what to do next.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Clients match on these names, and stored operations hold them: add, but never rename.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Code {
    UnknownTool,
    UnknownHost,
    InvalidArgument,
    InvalidSettings,
    NotFound,
    Ambiguous,
    Conflict,
    TooLarge,
    Timeout,
    PermissionDenied,
    HostUnreachable,
    AuthFailed,
    HostKeyChanged,
    HostKeyUnknown,
    DockerUnavailable,
    DockerError,
    PortInUse,
    ImageNotFound,
    ImageAccessDenied,
    RegistryRateLimited,
    RegistryUnavailable,
    RegistryTlsFailed,
    EnvMissingVariable,
    EnvFileMissing,
    ComposeYaml,
    ComposeInvalid,
    ComposeFailed,
    NetworkNotFound,
    VolumeNotFound,
    ContainerNameConflict,
    DependencyFailed,
    Unhealthy,
    BuildFailed,
    ContainerExited,
    HelperUnavailable,
    NoShell,
    NotRunning,
    SudoFailed,
    CommandFailed,
    MaskMisplaced,
    MaskStale,
    NoMatch,
    BinaryFile,
    FileError,
    DiskFull,
    Unsupported,
    StateUnavailable,
    ReadOnly,
    Protected,
    NotARead,
    NotApproved,
    Denied,
    Expired,
    StalePlan,
    ChangedSince,
    CannotUndo,
    Cancelled,
    Interrupted,
    WebUnavailable,
    DockhandError,
    Internal,
}

impl Code {
    /// No answer came, as opposed to a refusal.
    pub fn is_lost_contact(self) -> bool {
        matches!(
            self,
            Self::Timeout | Self::HostUnreachable | Self::DockerUnavailable | Self::WebUnavailable | Self::Interrupted
        )
    }
}

/// Whether the host was changed before the failure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Changed {
    #[default]
    No,
    Unknown,
    Yes,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub changed: Changed,
    pub next: String,
    /// More fields for the reply, such as the operation or the last log lines.
    #[serde(flatten)]
    pub details: Box<Map<String, Value>>,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>, next: impl Into<String>) -> Self {
        Self { code, message: message.into(), changed: Changed::No, next: next.into(), details: Box::default() }
    }

    pub fn argument(message: impl Into<String>, next: impl Into<String>) -> Self {
        Self::new(Code::InvalidArgument, message, next)
    }

    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::new(Code::Internal, format!("Quaymaster failed: {cause}."), "Report this as a bug.")
    }

    pub fn changed_since(operation: &crate::OperationId, difference: &str) -> Self {
        let message = format!("Things are no longer as {operation} left them: {difference}.");
        Self::new(Code::ChangedSince, message, "Look at the target, then make a new change instead.")
    }

    pub fn changed(self, changed: Changed) -> Self {
        Self { changed, ..self }
    }

    pub fn with(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.details.insert(field.to_owned(), value.into());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.message, self.next)
    }
}

impl std::error::Error for Error {}
