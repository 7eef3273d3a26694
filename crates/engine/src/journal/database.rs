//! Connections, migrations and transactions.

use std::fs::OpenOptions;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{fmt, io};

use quaymaster_model::operation::Owner;
use quaymaster_model::{Code, Error, Result};
use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use super::retention::Pruner;
use crate::state::{self, Presence};
use crate::{Retention, lock};

/// Stored state must open in every later release: add to this list, and never edit an entry.
const MIGRATIONS: &[&str] =
    &[include_str!("schema.sql"), include_str!("image_checks.sql"), include_str!("credentials.sql")];
const MOST_SPARE: usize = 8;
const LOCK_WAIT: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    /// Survives a crash of the process.
    Crash,
    /// Survives a power cut, along with everything written before it.
    PowerCut,
}

#[derive(Clone)]
pub struct Journal(Arc<Shared>);

struct Shared {
    folder: PathBuf,
    owner: Owner,
    /// Apart from the writer, so that reads go on while a write waits for a lock.
    reader: Mutex<Option<Connection>>,
    writer: Mutex<Option<Connection>>,
    /// For brief reads: as many as there are threads that make them.
    spare: Mutex<Vec<Connection>>,
    presence: Mutex<Option<Presence>>,
    pruner: Mutex<Pruner>,
}

pub struct Transaction<'a>(pub(super) &'a Connection);

/// A failure inside a transaction: the database's, or the caller's own reason to stop.
pub enum Fault {
    Database(rusqlite::Error),
    UnknownFormat,
    File(io::Error),
    Record(serde_json::Error),
    Refused(Error),
}

macro_rules! fault_from {
    ($($variant:ident($cause:ty)),*) => {$(
        impl From<$cause> for Fault {
            fn from(cause: $cause) -> Self {
                Self::$variant(cause)
            }
        }
    )*};
}
fault_from!(Database(rusqlite::Error), File(io::Error), Record(serde_json::Error), Refused(Error));

impl Journal {
    pub fn new(folder: &Path, retention: Retention) -> Self {
        Self(Arc::new(Shared {
            folder: folder.to_owned(),
            owner: Owner(state::random_name(16)),
            reader: Mutex::default(),
            writer: Mutex::default(),
            spare: Mutex::default(),
            presence: Mutex::default(),
            pruner: Mutex::new(Pruner::new(retention)),
        }))
    }

    /// This process.
    pub fn owner(&self) -> &Owner {
        &self.0.owner
    }

    pub fn is_alive(&self, owner: &Owner) -> bool {
        owner == self.owner() || Presence::is_alive(&self.0.folder, owner)
    }

    pub fn exists(&self) -> bool {
        self.0.path().exists()
    }

    pub async fn check(&self) -> Result<()> {
        self.write(Durability::PowerCut, |tx| Ok(tx.0.pragma_update(None, "application_id", 0x5175_6179)?)).await
    }

    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Transaction<'_>) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T> {
        self.blocking(|shared| {
            let deadline = Instant::now() + LOCK_WAIT;
            work(&Transaction(shared.connect(&mut lock(&shared.reader), deadline)?))
        })
        .await
    }

    /// For a few small rows, which take less time than a change of threads would. No writer blocks a reader.
    pub async fn read_briefly<T>(&self, work: impl FnOnce(&Transaction<'_>) -> Result<T, Fault>) -> Result<T> {
        let spare = lock(&self.0.spare).pop();
        let connection = match spare {
            Some(open) => open,
            None => self.blocking(|shared| shared.open(Instant::now() + LOCK_WAIT)).await?,
        };
        let result = work(&Transaction(&connection));
        let mut spare = lock(&self.0.spare);
        if spare.len() < MOST_SPARE {
            spare.push(connection);
        }
        result.map_err(|fault| self.0.explain(fault))
    }

    /// Runs `work` alone among all processes, and keeps all of it or none.
    pub async fn write<T: Send + 'static>(
        &self,
        durability: Durability,
        work: impl FnOnce(&Transaction<'_>) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T> {
        self.blocking(move |shared| {
            // Time spent behind this process's other writes counts towards the wait.
            let deadline = Instant::now() + LOCK_WAIT;
            let mut writer = lock(&shared.writer);
            let connection = shared.connect(&mut writer, deadline)?;
            shared.announce()?;
            connection.pragma_update(
                None,
                "synchronous",
                if durability == Durability::PowerCut { "FULL" } else { "NORMAL" },
            )?;
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let result = work(&Transaction(&transaction))?;
            lock(&shared.pruner).prune_if_due(&transaction)?;
            transaction.commit()?;
            Ok(result)
        })
        .await
    }

    pub fn count_written(&self, bytes: usize) {
        lock(&self.0.pruner).count(bytes);
    }

    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Shared) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T> {
        let shared = self.0.clone();
        let result = tokio::task::spawn_blocking(move || work(&shared)).await.map_err(Error::internal)?;
        result.map_err(|fault| self.0.explain(fault))
    }
}

impl Shared {
    fn path(&self) -> PathBuf {
        self.folder.join("state.db")
    }

    fn connect<'a>(&self, slot: &'a mut Option<Connection>, deadline: Instant) -> Result<&'a mut Connection, Fault> {
        let connection = match slot.take() {
            Some(open) => slot.insert(open),
            None => slot.insert(self.open(deadline)?),
        };
        connection.busy_timeout(deadline.saturating_duration_since(Instant::now()))?;
        Ok(connection)
    }

    fn open(&self, deadline: Instant) -> Result<Connection, Fault> {
        quaymaster_hosts::platform::create_private_folder(&self.folder)?;
        // Switching to WAL and migrating do not wait for each other's locks, so processes take turns.
        let turn = private_file().create(true).open(self.folder.join("setup.lock"))?;
        while turn.try_lock().is_err() {
            if Instant::now() > deadline {
                return Err(io::Error::other("another program keeps setup.lock locked").into());
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        // SQLite gives its other files this one's mode. An existing file must not be opened here:
        // closing it would drop the locks of this process's other connection.
        match private_file().create_new(true).open(self.path()) {
            Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => return Err(cause.into()),
            _ => {}
        }
        let mut connection = Connection::open(self.path())?;
        connection.busy_timeout(LOCK_WAIT)?;
        migrate(&mut connection)?;
        connection.execute_batch(
            "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 8000000;",
        )?;
        Ok(connection)
    }

    fn announce(&self) -> io::Result<()> {
        let mut presence = lock(&self.presence);
        if presence.is_none() {
            *presence = Some(Presence::announce(&self.folder, &self.owner)?);
        }
        Ok(())
    }

    fn explain(&self, fault: Fault) -> Error {
        const MEND: &str = "Make the folder writable and give it room, or choose another with --state-dir.";
        const NEWER: &str = "If a newer Quaymaster wrote it, upgrade this one or give it its own --state-dir.";
        let unusable = |cause: &dyn fmt::Display, next: &str| {
            Error::new(
                Code::StateUnavailable,
                format!("The state in {} cannot be used: {cause}.", self.folder.display()),
                next,
            )
        };
        match fault {
            Fault::Refused(error) => error,
            Fault::File(cause) => unusable(&cause, MEND),
            // The parser's own message may quote the record.
            Fault::Record(cause) => unusable(&format!("a record is not understood at byte {}", cause.column()), NEWER),
            Fault::Database(cause) => {
                let next = match cause.sqlite_error_code() {
                    Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
                        "Close the program that holds state.db, then try again."
                    }
                    Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
                        "Restore state.db, or move it away to start with no history."
                    }
                    _ => MEND,
                };
                unusable(&cause, next)
            }
            Fault::UnknownFormat => unusable(&"its format is not known", NEWER),
        }
    }
}

/// `user_version` counts the migrations that a database has had.
fn migrate(connection: &mut Connection) -> Result<(), Fault> {
    let done: i64 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    let due = usize::try_from(done).ok().and_then(|done| MIGRATIONS.get(done..)).ok_or(Fault::UnknownFormat)?;
    if due.is_empty() {
        return Ok(());
    }
    connection.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;")?;
    let transaction = connection.transaction()?;
    due.iter().try_for_each(|migration| transaction.execute_batch(migration))?;
    transaction.pragma_update(None, "user_version", MIGRATIONS.len() as i64)?;
    Ok(transaction.commit()?)
}

fn private_file() -> OpenOptions {
    let mut options = quaymaster_hosts::platform::private_file();
    options.append(true);
    options
}
