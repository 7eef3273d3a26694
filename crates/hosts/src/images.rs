//! Pulls and pushes, through the Engine and with the logins that `docker login` has stored.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt};
use http_body_util::BodyExt;
use hyper::Method;
use quaymaster_model::docker::{ApiPath, ImageReference};
use quaymaster_model::plan::EngineCall;
use quaymaster_model::stacks::failure::classify;
use quaymaster_model::{Code, Error, Result};
use quaymaster_text::units;
use serde_json::Value;
use tokio_util::codec::{FramedRead, LinesCodec};
use tokio_util::io::StreamReader;

use crate::Connection;
use crate::docker::Content;
use crate::registry::login_header;

/// Unpacking a large layer on a slow disk can be silent for long.
const LONGEST_SILENCE: Duration = Duration::from_secs(600);
const LONGEST_LINE: usize = 1 << 20;

pub type Progress<'a> = &'a (dyn Fn(String) + Sync);

impl Connection {
    /// Returns the engine's last word.
    pub async fn pull(&self, image: &ImageReference, progress: Progress<'_>) -> Result<String> {
        // Without a tag, the engine would pull every one.
        let version = image.digest.as_ref().map_or(image.tag_or_latest(), |digest| digest.as_str());
        let route = ApiPath::new(["images", "create"]).query("fromImage", &image.repository).query("tag", version);
        self.transfer(&route, image, progress).await
    }

    pub async fn push(&self, image: &ImageReference, progress: Progress<'_>) -> Result<String> {
        let route = ApiPath::new(["images", &image.repository.to_string(), "push"]).query("tag", image.tag_or_latest());
        self.transfer(&route, image, progress).await
    }

    /// For a request after which Swarm's nodes pull that image.
    pub async fn send_with_login(&self, call: &EngineCall, image: &ImageReference) -> Result<()> {
        let login = login_header(self, &image.repository.registry).await;
        // An empty one would replace the login that the service has.
        self.docker()?.send(call, Some(login).filter(|login| login.len() > 4)).await.map(drop)
    }

    async fn transfer(&self, route: &ApiPath, image: &ImageReference, progress: Progress<'_>) -> Result<String> {
        let (docker, login) = (self.docker()?, login_header(self, &image.repository.registry).await);
        let content = Content { registry_login: Some(login), ..Content::default() };
        let response = docker.within(LONGEST_SILENCE, docker.request(Method::POST, route, content)).await;
        let response = response.map_err(|error| match error.code {
            Code::NotFound => classify(&error.message, Code::ImageNotFound),
            Code::DockerError => classify(&error.message, Code::RegistryUnavailable),
            _ => error,
        })?;
        let bytes = StreamReader::new(response.into_body().into_data_stream().map_err(std::io::Error::other));
        let mut lines = FramedRead::new(bytes, LinesCodec::new_with_max_length(LONGEST_LINE));
        let (mut layers, mut last_word) = (HashMap::new(), String::new());
        while let Some(line) = docker.within(LONGEST_SILENCE, async { Ok(lines.next().await) }).await? {
            let line = line.map_err(|cause| {
                Error::new(
                    Code::DockerUnavailable,
                    format!("The transfer of {image} broke off: {cause}."),
                    "Try again.",
                )
            })?;
            let event: Value = serde_json::from_str(&line).unwrap_or_default();
            let amounts = event["progressDetail"]["current"].as_u64().zip(event["progressDetail"]["total"].as_u64());
            match (event["error"].as_str().or(event["errorDetail"]["message"].as_str()), event["id"].as_str(), amounts)
            {
                (Some(problem), ..) => return Err(classify(problem, Code::RegistryUnavailable)),
                (_, Some(layer), Some(amounts)) => {
                    layers.insert(layer.to_owned(), amounts);
                    let (done, all) = layers.values().fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
                    progress(format!(
                        "{} {} of {}",
                        event["status"].as_str().unwrap_or_default(),
                        units::bytes(done),
                        units::bytes(all)
                    ));
                }
                _ => last_word = event["status"].as_str().map_or(last_word, str::to_owned),
            }
        }
        Ok(last_word.trim_start_matches("Status: ").to_owned())
    }
}
