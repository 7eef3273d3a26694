//! Uses a place's shell, or the archive API where a container turns out to offer none.

use std::collections::HashSet;
use std::sync::{Mutex, MutexGuard};

use async_trait::async_trait;
use futures_util::stream::BoxStream;
use quaymaster_model::files::{Files, Filter, Found, Head, Links, Listing, Located, Search, Tree, Window};
use quaymaster_model::host::ByteStream;
use quaymaster_model::place::Place;
use quaymaster_model::{Code, ContainerId, Result};

use super::read::ArchiveFiles;
use crate::Connection;
use crate::files::shell::ShellFiles;
use crate::lock;

const MOST_REMEMBERED: usize = 4096;

/// The containers that have no shell. Finding that out costs a failed exec.
#[derive(Default)]
pub struct WithoutShell(Mutex<HashSet<ContainerId>>);

impl WithoutShell {
    fn ids(&self) -> MutexGuard<'_, HashSet<ContainerId>> {
        let mut ids = lock(&self.0);
        if ids.len() > MOST_REMEMBERED {
            ids.clear();
        }
        ids
    }
}

impl Connection {
    /// Nothing if the place is a container in which no shell can run.
    pub(in crate::files) async fn by_shell<T>(
        &self,
        place: &Place,
        work: impl Future<Output = Result<T>>,
    ) -> Result<Option<T>> {
        let Some(container) = &place.container else { return work.await.map(Some) };
        if self.without_shell.ids().contains(&container.id) {
            return Ok(None);
        }
        match work.await {
            Err(error) if error.code == Code::NotRunning => Ok(None),
            Err(error) if error.code == Code::NoShell => {
                self.without_shell.ids().insert(container.id.clone());
                Ok(None)
            }
            done => done.map(Some),
        }
    }

    pub(in crate::files) async fn needs_archive(&self, place: &Place) -> Result<bool> {
        Ok(place.container.is_some() && self.by_shell(place, self.query(place, ":")).await?.is_none())
    }
}

pub struct AnyFiles<'a> {
    shell: ShellFiles<'a>,
}

impl<'a> AnyFiles<'a> {
    pub fn new(host: &'a Connection, place: &Place, folder: Option<&str>) -> Self {
        Self { shell: ShellFiles::new(host, place, folder) }
    }

    async fn archive(&self) -> Result<ArchiveFiles<'_>> {
        ArchiveFiles::new(self.shell.host, &self.shell.place, self.shell.folder.as_deref()).await
    }
}

macro_rules! either {
    ($files:ident.$method:ident($($argument:expr),*)) => {
        match $files.shell.host.by_shell(&$files.shell.place, $files.shell.$method($($argument),*)).await? {
            Some(answer) => Ok(answer),
            None => $files.archive().await?.$method($($argument),*).await,
        }
    };
}

#[async_trait]
impl Files for AnyFiles<'_> {
    async fn locate(&self, path: &str, links: Links) -> Result<Located> {
        either!(self.locate(path, links))
    }

    async fn read(&self, path: &str, most: u64) -> Result<Head> {
        either!(self.read(path, most))
    }

    async fn lines(&self, resolved: &str, skip: u64, count: u64, most: u64) -> Result<Window> {
        either!(self.lines(resolved, skip, count, most))
    }

    async fn list(&self, path: &str) -> Result<Listing> {
        either!(self.list(path))
    }

    async fn tree(&self, resolved: &str, is_protected: Filter<'_>) -> Result<Tree> {
        either!(self.tree(resolved, is_protected))
    }

    async fn pack(&self, resolved: &str) -> Result<ByteStream> {
        either!(self.pack(resolved))
    }

    async fn search<'a>(&'a self, resolved: &str, search: Search<'_>) -> Result<BoxStream<'a, Result<Found>>> {
        either!(self.find(resolved, search))
    }
}
