//! Scripts in any place of a host: the host itself, or one of its containers.

use std::time::Duration;

use quaymaster_model::Result;
use quaymaster_model::place::Place;
use quaymaster_text::quote;

use crate::Connection;
use crate::docker::Client;
use crate::shell::{Manner, Output, Running};

impl Connection {
    /// A read, which is tried again if a kept shell turns out to be dead.
    pub(crate) async fn query(&self, place: &Place, script: &str) -> Result<Output> {
        self.shells.query(place, self.engine_for(place)?, script, Manner::Abortable).await
    }

    /// Like `query`, for a script that does too little ever to need killing.
    pub(crate) async fn peek(&self, place: &Place, script: &str) -> Result<Output> {
        self.shells.query(place, self.engine_for(place)?, script, Manner::Brief).await
    }

    /// A read whose output is taken as it comes.
    pub(crate) async fn stream(&self, place: &Place, script: &str) -> Result<Running> {
        self.shells.read(place, self.engine_for(place)?, script, Manner::Abortable).await
    }

    /// A plain stream to a program.
    pub(crate) async fn pipe(&self, place: &Place, command: &str) -> Result<crate::Pipe> {
        self.shells.pipe(place, self.engine_for(place)?, command).await
    }

    /// Never sent twice.
    pub(crate) async fn start(&self, place: &Place, script: &str, manner: Manner) -> Result<Running> {
        self.shells.start(place, self.engine_for(place)?, script, manner).await
    }

    /// The file roots as the host sees them, since a root may itself be a link.
    pub async fn file_roots(&self, place: &Place) -> Result<Vec<String>> {
        let roots = &self.settings.file_roots;
        if roots.is_empty() || place.container.is_some() {
            return Ok(Vec::new());
        }
        let resolve =
            |root: &String| format!("(cd -P {} && printf '%s\\000' \"$PWD\") 2>/dev/null\n", quote::path(root));
        let resolved = self.query(place, &roots.iter().map(resolve).collect::<String>()).await?;
        let resolved: Vec<String> = resolved.text().split_terminator('\0').map(str::to_owned).collect();
        // An empty list would mean no limit at all.
        Ok(if resolved.is_empty() { roots.clone() } else { resolved })
    }

    fn engine_for(&self, place: &Place) -> Result<Option<&Client>> {
        place.container.as_ref().map(|_| self.docker()).transpose()
    }

    /// Runs to its end whatever becomes of the connection, and is never sent twice.
    pub(crate) async fn change(&self, place: &Place, script: &str, deadline: Duration) -> Result<Output> {
        self.start(place, script, Manner::Steadfast).await?.finish(deadline).await
    }

    /// A change that reads its input from `Running::write`.
    pub(crate) async fn feed(&self, place: &Place, script: &str) -> Result<Running> {
        self.start(place, script, Manner::Fed).await
    }
}
