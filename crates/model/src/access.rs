//! What a caller may do, where that differs from the server's settings.

use serde::{Deserialize, Serialize};

use crate::HostName;
use crate::plan::Mode;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Access {
    /// Replaces the server's mode.
    pub mode: Option<Mode>,
    /// Empty: all of them.
    pub hosts: Vec<HostName>,
}

impl Access {
    pub fn reaches(&self, host: &HostName) -> bool {
        self.hosts.is_empty() || self.hosts.iter().any(|own| own.as_str().eq_ignore_ascii_case(host.as_str()))
    }
}
