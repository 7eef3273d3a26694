//! Short-lived containers that lend their programs to a place which has none.
//!
//! A helper's main process reads a stream that Quaymaster holds open. When that closes, for whatever
//! reason, the process ends and the engine removes the container.

use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::Duration;

use hyper::Method;
use hyper::upgrade::Upgraded;
use quaymaster_model::docker::{ApiPath, HELPER_LABEL, parse};
use quaymaster_model::place::{ContainerRef, Place, User};
use quaymaster_model::plan::Mode;
use quaymaster_model::{Changed, Code, ContainerId, Error, Result};
use serde_json::{Value, json};

use crate::Connection;
use crate::docker::{Client, Content, READ_DEADLINE};
use crate::lock;

const PULL_DEADLINE: Duration = Duration::from_secs(180);
const IDLE_LIFE: Duration = Duration::from_secs(30);
/// One that has not started by this age was left by a process that died while it made it.
const ABANDONED_SECONDS: i64 = 300;

pub(crate) struct HelperSpec {
    /// The `HostConfig` fields that it needs beyond no network and no capabilities.
    pub access: Value,
    /// Whether it may serve later calls. One that holds a volume should not, as that blocks the volume's removal.
    pub is_kept: bool,
    /// False in read-only mode.
    pub may_pull: bool,
}

/// It ends when the last reference is dropped.
pub(crate) struct Helper {
    container: ContainerRef,
    access: Value,
    _lifeline: Mutex<Upgraded>,
}

impl Helper {
    pub fn place(&self, user: User) -> Place {
        Place { container: Some(self.container.clone()), user }
    }
}

#[derive(Default)]
pub(crate) struct Helpers(Mutex<Vec<Weak<Helper>>>);

impl Helpers {
    fn living(&self) -> MutexGuard<'_, Vec<Weak<Helper>>> {
        let mut kept = lock(&self.0);
        kept.retain(|helper| helper.strong_count() > 0);
        kept
    }
}

impl Connection {
    pub(crate) async fn helper(&self, spec: HelperSpec) -> Result<Arc<Helper>> {
        let alike = |helper: &Arc<Helper>| helper.access == spec.access;
        let newest = self.helpers.living().iter().rev().filter_map(Weak::upgrade).find(alike);
        let helper = match newest {
            // It dies with a container whose namespace it shares.
            Some(kept) if self.query(&kept.place(User::Default), ":").await.is_ok() => kept,
            _ => {
                let started = Arc::new(self.start_helper(&spec).await.map_err(|error| error.changed(Changed::No))?);
                self.helpers.living().extend(spec.is_kept.then(|| Arc::downgrade(&started)));
                started
            }
        };
        if spec.is_kept {
            let held = helper.clone();
            tokio::spawn(async move {
                tokio::time::sleep(IDLE_LIFE).await;
                drop(held);
            });
        }
        Ok(helper)
    }

    /// Removes one that is not kept at once, so that it is gone when the call answers.
    pub(crate) async fn dismiss(&self, helper: Arc<Helper>) {
        self.shells.forget(&helper.place(User::Default));
        if let Ok(docker) = self.docker() {
            let id = helper.container.id.as_str();
            let gone = ApiPath::new(["containers", id, "wait"]).query("condition", "removed");
            remove(docker, id).await;
            let _ = ask(docker, Method::POST, &gone, Content::default(), READ_DEADLINE).await;
        }
    }

    async fn pull_helper(&self, is_allowed: bool) -> Result<()> {
        let image = &self.settings.helper_image;
        let missing = |why: &str| {
            let next = "Pull or load it on that host, or name a BusyBox image that is there with --helper-image.";
            Error::new(
                Code::HelperUnavailable,
                format!("This needs the helper image {image}, which is missing. {why}"),
                next,
            )
        };
        if !is_allowed {
            return Err(missing("Nothing is pulled in read-only mode."));
        }
        let pulling = async { self.pull(&image.parse()?, &drop).await };
        self.docker()?.within(PULL_DEADLINE, pulling).await.map(drop).map_err(|error| missing(&error.message))
    }

    async fn start_helper(&self, spec: &HelperSpec) -> Result<Helper> {
        let (docker, image) = (self.docker()?, self.settings.helper_image.as_str());
        let name = format!("quaymaster-helper-{:012x}", getrandom::u64().map_err(Error::internal)? >> 16);
        let (route, settings) = (ApiPath::new(["containers", "create"]).query("name", &name), settings(image, spec));
        let create = || ask(docker, Method::POST, &route, Content::json(&settings), READ_DEADLINE);
        let created = match tokio::join!(create(), sweep(docker)).0 {
            Err(error) if error.code == Code::NotFound => {
                self.pull_helper(spec.may_pull && self.settings.approval != Some(Mode::ReadOnly)).await?;
                create().await?
            }
            created => created?,
        };
        let id = ContainerId::new(parse::<Value>(&created)?["Id"].as_str().unwrap_or(&name));
        let started = docker.within(READ_DEADLINE, async {
            let attach = ApiPath::new(["containers", id.as_str(), "attach"]).query("stream", 1).query("stdin", 1);
            let lifeline = docker.upgrade(&attach.query("stdout", 1), Content::default()).await?;
            let start = ApiPath::new(["containers", id.as_str(), "start"]);
            docker.request(Method::POST, &start, Content::default()).await.map(|_| lifeline)
        });
        match started.await {
            Ok(lifeline) => {
                let container = ContainerRef { id, name };
                Ok(Helper { container, access: spec.access.clone(), _lifeline: Mutex::new(lifeline) })
            }
            Err(error) => {
                remove(docker, id.as_str()).await;
                Err(Error {
                    message: format!("A helper container from {image} did not start. {}", error.message),
                    ..error
                })
            }
        }
    }
}

fn settings(image: &str, spec: &HelperSpec) -> Value {
    let mut host_config = json!({
        "AutoRemove": true,
        "NetworkMode": "none",
        "CapDrop": ["ALL"],
        "SecurityOpt": ["no-new-privileges"],
        "LogConfig": { "Type": "none" },
    });
    for (field, value) in spec.access.as_object().into_iter().flatten() {
        host_config[field] = value.clone();
    }
    json!({
        "Image": image,
        "Entrypoint": ["cat"],
        "User": "0",
        "Labels": { HELPER_LABEL: "true" },
        "Healthcheck": { "Test": ["NONE"] },
        // `cat` as a first process ignores any other, which would hold up the engine's shutdown.
        "StopSignal": "SIGKILL",
        "AttachStdin": true,
        "OpenStdin": true,
        "StdinOnce": true,
        "HostConfig": host_config,
    })
}

async fn sweep(docker: &Client) -> Result<()> {
    let filters = json!({ "label": [HELPER_LABEL], "status": ["created"] });
    let route = ApiPath::new(["containers", "json"]).query("all", 1).query("filters", filters);
    let unstarted: Vec<Value> = parse(&docker.get(&route).await?)?;
    let limit = docker.link().await?.now.as_second() - ABANDONED_SECONDS;
    let abandoned = unstarted.iter().filter(|helper| helper["Created"].as_i64().is_some_and(|at| at < limit));
    for id in abandoned.filter_map(|helper| helper["Id"].as_str()) {
        remove(docker, id).await;
    }
    Ok(())
}

/// What fails here is left to a later sweep.
async fn remove(docker: &Client, id: &str) {
    let route = ApiPath::new(["containers", id]).query("force", 1);
    let _ = crate::once_back(|| ask(docker, Method::DELETE, &route, Content::default(), READ_DEADLINE)).await;
}

async fn ask(
    docker: &Client,
    method: Method,
    route: &ApiPath,
    content: Content,
    deadline: Duration,
) -> Result<bytes::Bytes> {
    docker.within(deadline, async { docker.body(docker.request(method, route, content).await?).await }).await
}
