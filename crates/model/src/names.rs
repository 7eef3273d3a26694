//! The identifiers that cross crate borders.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! identifier {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
        #[serde(transparent)]
        #[schemars(description = "")]
        pub struct $name(String);

        impl $name {
            pub fn new(text: impl Into<String>) -> Self {
                Self(text.into())
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }
    };
}

identifier! {
    /// The name that the settings give a host.
    HostName
}

identifier! {
    /// A container's full id.
    ContainerId
}

identifier! {
    /// `op_...`: one id serves as plan, operation, process and job id.
    OperationId
}

identifier! {
    /// `sha256:...`: a manifest's digest, or an image's id.
    Digest
}

impl Digest {
    pub fn short(&self) -> &str {
        let digits = self.0.trim_start_matches("sha256:");
        digits.get(..12).unwrap_or(digits)
    }

    /// Whether the engine would take `name` for this id, whole or cut short.
    pub fn is_called(&self, name: &str) -> bool {
        self.0.trim_start_matches("sha256:").starts_with(name.trim_start_matches("sha256:"))
    }
}

impl ContainerId {
    pub fn short(&self) -> &str {
        self.0.get(..12).unwrap_or(&self.0)
    }
}

/// Who made a call. Plans and grants are bound to it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Caller {
    /// An MCP client on stdio, by the name it gives.
    Client(String),
    /// `quaymaster call`, by login name.
    Shell(String),
    /// Over HTTP, by the token's name.
    Token(String),
    /// Over HTTP, where no token is needed.
    Anonymous,
    /// The person who is signed in to the console.
    Console,
}

impl fmt::Display for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Client(name) => write!(f, "mcp:{name}"),
            Self::Shell(user) => write!(f, "cli:{user}"),
            Self::Token(name) => write!(f, "token:{name}"),
            Self::Anonymous => f.write_str("http:anonymous"),
            Self::Console => f.write_str("console"),
        }
    }
}
