//! Tokens, and the console's password.

use rusqlite::{OptionalExtension, params};

use super::{Fault, Transaction};
use crate::Token;

impl Transaction<'_> {
    pub fn tokens(&self) -> Result<Vec<Token>, Fault> {
        let mut query = self.0.prepare_cached("SELECT record FROM tokens ORDER BY name")?;
        let records = query.query_map([], |row| row.get::<_, String>(0))?;
        records.map(|record| Ok(serde_json::from_str(&record?)?)).collect()
    }

    /// Two `Hash`es take the same time to compare wherever they differ.
    pub fn token_by_hash(&self, hash: blake3::Hash) -> Result<Option<Token>, Fault> {
        let mut query = self.0.prepare_cached("SELECT hash, record FROM tokens")?;
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()? {
            if hash == row.get::<_, [u8; 32]>(0)? {
                return Ok(Some(serde_json::from_str(&row.get::<_, String>(1)?)?));
            }
        }
        Ok(None)
    }

    /// Returns whether the name was free.
    pub fn insert_token(&self, token: &Token, hash: blake3::Hash) -> Result<bool, Fault> {
        let row = params![token.name, hash.as_bytes(), serde_json::to_string(token)?];
        Ok(self.0.execute("INSERT OR IGNORE INTO tokens VALUES (?, ?, ?)", row)? == 1)
    }

    pub fn update_token(&self, token: &Token, hash: blake3::Hash) -> Result<(), Fault> {
        let row = params![serde_json::to_string(token)?, hash.as_bytes()];
        Ok(self.0.execute("UPDATE tokens SET record = ? WHERE hash = ?", row).map(drop)?)
    }

    /// With it goes what a person had granted it.
    pub fn delete_token(&self, name: &str) -> Result<(), Fault> {
        self.0.execute("DELETE FROM tokens WHERE name = ?", [name])?;
        Ok(self.0.execute("DELETE FROM marks WHERE scope ->> '$[0].token' = ?", [name]).map(drop)?)
    }

    pub fn password(&self) -> Result<Option<String>, Fault> {
        Ok(self.0.prepare_cached("SELECT password FROM admin")?.query_row([], |row| row.get(0)).optional()?)
    }

    pub fn set_password(&self, hash: &str) -> Result<(), Fault> {
        Ok(self.0.execute("INSERT OR REPLACE INTO admin VALUES (1, ?)", [hash]).map(drop)?)
    }
}
