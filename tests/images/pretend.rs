//! A pretend engine with pulled images. No other test's calls see it, so requests can be counted.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::mock::{Registry, digest};
use crate::support::stand_in::{Response, StandIn};
use crate::support::*;

#[derive(Default)]
struct State {
    /// By name.
    containers: BTreeMap<String, Value>,
    /// By tag and by id.
    images: BTreeMap<String, Value>,
    info: Value,
}

pub struct Host {
    pub user: User,
    registry: String,
    state: Arc<Mutex<State>>,
    _engine: StandIn,
}

impl Host {
    pub fn new(registry: &str) -> Self {
        let state = Arc::new(Mutex::new(State::default()));
        let shared = state.clone();
        let engine = StandIn::new(move |path| {
            let state = shared.lock().unwrap();
            let image = path.strip_prefix("/images/").and_then(|rest| rest.strip_suffix("/json"));
            match path {
                "/info" => Some(state.info.clone()),
                "/containers/json" => Some(state.containers.values().cloned().collect()),
                _ => state.images.get(&image?.replace("%2F", "/").replace("%3A", ":")).cloned(),
            }
            .map(Response::Json)
        });
        Self { user: engine.user(), registry: registry.to_owned(), state, _engine: engine }
    }

    /// Its container `app` runs what the registry has under `app:latest`.
    pub fn up_to_date(registry: &Registry) -> Self {
        let host = Self::new(&registry.address);
        host.run_published(registry, "app", "app:latest");
        host
    }

    pub fn run_published(&self, registry: &Registry, container: &str, tagged: &str) {
        registry.image(tagged, tagged);
        self.run(container, tagged, &format!("{tagged}-id"), &[tagged]);
    }

    /// A container on an amd64 image, whose id and digests stand for these names.
    pub fn run(&self, container: &str, tagged: &str, id: &str, digests: &[&str]) {
        let (reference, id) = (format!("{}/{tagged}", self.registry), digest(id));
        let repository = reference.rsplit_once(':').unwrap().0;
        let digests: Vec<String> = digests.iter().map(|name| format!("{repository}@{}", digest(name))).collect();
        let image = json!({"Id": id, "RepoDigests": digests, "Os": "linux", "Architecture": "amd64"});
        let listed = json!({"Id": container, "Names": [format!("/{container}")], "Image": reference, "ImageID": id});
        let mut state = self.state.lock().unwrap();
        state.containers.insert(container.to_owned(), listed);
        state.images.extend([(id, image.clone()), (reference, image)]);
    }

    pub fn set_registry_config(&self, config: Value) {
        self.state.lock().unwrap().info = json!({"RegistryConfig": config});
    }

    pub fn serve(&self) -> Server {
        self.user.serve(&[])
    }

    /// By a new process.
    pub fn check(&self) -> Reply {
        super::check(&mut self.serve())
    }
}
