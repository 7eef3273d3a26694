//! Who a container runs as.

use quaymaster_model::files::Files;
use quaymaster_model::place::User;
use quaymaster_model::{Code, Error, Result};

use super::members::Owner;
use super::read::ArchiveFiles;

const LARGEST_TABLE: u64 = 1 << 20;

pub struct Account {
    pub owner: Owner,
    pub home: String,
}

impl ArchiveFiles<'_> {
    /// The user that a shell in this place would be.
    pub(super) async fn account(&self) -> Result<Account> {
        let named = match &self.place.user {
            User::Root => "0",
            User::Named(name) => name,
            User::Default | User::Docker => self.container.text("/Config/User").unwrap_or("0"),
        };
        let (user, group) = named.split_once(':').unwrap_or((named, ""));
        let row = self.row("/etc/passwd", user).await?;
        let number = |row: &[String], column: usize| row.get(column)?.parse().ok();
        let group = match group.parse() {
            Ok(id) => Some(id),
            Err(_) if group.is_empty() => number(&row, 3).or(Some(0)),
            Err(_) => number(&self.row("/etc/group", group).await?, 2),
        };
        let Some((user, group)) = user.parse().ok().or(number(&row, 2)).zip(group) else {
            let message = format!("Container {} has no user {named}.", self.container.name());
            return Err(Error::new(Code::NotFound, message, "Repeat the call with as_root=true."));
        };
        Ok(Account { owner: Owner { user, group }, home: row.get(5).map_or("/", String::as_str).to_owned() })
    }

    /// Empty if no row has this name or id.
    async fn row(&self, table: &str, key: &str) -> Result<Vec<String>> {
        let bytes = self.read(table, LARGEST_TABLE).await?.bytes;
        let text = String::from_utf8_lossy(&bytes);
        let row = text.lines().find(|line| line.split(':').step_by(2).take(2).any(|field| field == key));
        Ok(row.into_iter().flat_map(|line| line.split(':')).map(str::to_owned).collect())
    }
}
