use std::fmt::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// A route of the Engine API, without its version, in which no value can act as syntax.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ApiPath(String);

impl ApiPath {
    pub fn new<'a>(segments: impl IntoIterator<Item = &'a str>) -> Self {
        Self(segments.into_iter().map(|segment| format!("/{}", utf8_percent_encode(segment, ESCAPED))).collect())
    }

    pub fn query(mut self, name: &str, value: impl fmt::Display) -> Self {
        let separator = if self.0.contains('?') { '&' } else { '?' };
        let _ = write!(self.0, "{separator}{name}={}", utf8_percent_encode(&value.to_string(), ESCAPED));
        self
    }

    pub fn query_if(self, name: &str, value: Option<impl fmt::Display>) -> Self {
        match value {
            Some(value) => self.query(name, value),
            None => self,
        }
    }

    pub fn time(self, name: &str, time: Option<jiff::Timestamp>) -> Self {
        let after_epoch = time.map(|time| time.max(jiff::Timestamp::UNIX_EPOCH));
        self.query_if(name, after_epoch.map(|time| format!("{}.{:09}", time.as_second(), time.subsec_nanosecond())))
    }
}

impl fmt::Display for ApiPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_stay_values() {
        let path = ApiPath::new(["containers", "a/b?c", "kill"]).query("signal", "HUP&force=1").query("t", 3);
        assert_eq!(path.to_string(), "/containers/a%2Fb%3Fc/kill?signal=HUP%26force%3D1&t=3");
    }
}
