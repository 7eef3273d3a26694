//! A value that is masked wherever it appears.

use std::fmt;
use std::sync::Arc;

use super::tag::contains_mask;
use super::word_set::WordSet;

/// No shorter value is looked for, in any spelling.
pub(super) const SHORTEST: usize = 6;
/// Letters alone or digits alone turn up in ordinary text by chance until they are this long.
const SHORTEST_PLAIN: usize = 8;

/// Defaults and product names. Masking one everywhere would hide images, users and paths, and so
/// give the password away.
static COMMON: WordSet = WordSet::new(
    "password passwords postgres postgresql changeme change-me change_me changeit changethis
     administrator database localhost username example.com default development production staging
     internal external required optional disabled undefined anonymous container registry
     minioadmin rabbitmq keycloak nextcloud wordpress paperless bookstack photoprism authentik
     authelia guacamole portainer influxdb clickhouse elasticsearch opensearch cassandra mosquitto
     jellyfin qbittorrent transmission syncthing homeassistant vaultwarden miniflux mattermost
     sonarqube superset metabase teslamate wallabag freshrss linkwarden mastodon prometheus
     insecure www-data 12345678 123456789 1234567890",
);

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Secret(Arc<str>);

impl Secret {
    /// `None` when the value is too short or too common to be masked outside its own field.
    pub fn new(value: &str) -> Option<Secret> {
        is_distinctive(value).then(|| Secret(value.into()))
    }

    pub(super) fn value(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}

pub(super) fn is_distinctive(value: &str) -> bool {
    let value = value.trim().as_bytes();
    let is_plain = value.iter().all(u8::is_ascii_alphabetic) || value.iter().all(|&b| b.is_ascii_digit() || b == b'.');
    value.len() >= if is_plain { SHORTEST_PLAIN } else { SHORTEST }
        && value.iter().any(|&byte| byte != value[0])
        && !COMMON.contains(value)
        && !contains_mask(value)
}
