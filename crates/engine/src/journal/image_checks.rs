//! What registries last said of a host's images.

use jiff::Timestamp;
use quaymaster_model::updates::{Finding, PulledImage};
use rusqlite::{OptionalExtension, params};

use super::Transaction;
use super::database::Fault;

impl Transaction<'_> {
    pub fn store_finding(&self, host: &str, image: &PulledImage, finding: &Finding) -> Result<(), Fault> {
        let PulledImage { repository, tag, id, .. } = image;
        let (checked, held) = (finding.checked.as_millisecond(), finding.held_until.map(Timestamp::as_millisecond));
        let record = serde_json::to_string(finding)?;
        let row = params![host, repository.registry, repository.path, tag, id.as_str(), checked, held, record];
        self.0.prepare_cached("INSERT OR REPLACE INTO image_checks VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?.execute(row)?;
        Ok(())
    }

    /// A record that is not understood counts as none, since a new check replaces it.
    pub fn finding(&self, host: &str, image: &PulledImage) -> Result<Option<Finding>, Fault> {
        let PulledImage { repository, tag, id, .. } = image;
        let mut query = self.0.prepare_cached(
            "SELECT record FROM image_checks WHERE (host, registry, path, tag, image_id) = (?, ?, ?, ?, ?)",
        )?;
        let key = params![host, repository.registry, repository.path, tag, id.as_str()];
        let record: Option<String> = query.query_row(key, |row| row.get(0)).optional()?;
        Ok(record.and_then(|record| serde_json::from_str(&record).ok()))
    }

    /// The registries that have limited this host's requests, and until when.
    pub fn holds(&self, host: &str) -> Result<Vec<(String, Timestamp)>, Fault> {
        let mut query = self
            .0
            .prepare_cached("SELECT registry, max(held) FROM image_checks WHERE host = ? AND held GROUP BY registry")?;
        let holds = query
            .query_map([host], |row| Ok((row.get(0)?, Timestamp::from_millisecond(row.get(1)?).unwrap_or_default())))?;
        Ok(holds.collect::<Result<_, _>>()?)
    }
}
