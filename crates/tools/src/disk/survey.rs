//! All that an engine keeps, with its size, its owner and whether it is in use.

use std::collections::{BTreeMap, HashMap, HashSet};

use quaymaster_model::docker::{ApiPath, Leftover};
use quaymaster_model::plan::{Hazard, Resource};
use quaymaster_model::{ContainerId, Digest};

use crate::images::tags_of;
use crate::networks::is_built_in;
use crate::prelude::*;
use crate::reach::topology::SWARM_SERVICE_LABEL;
use crate::stacks::size;
use crate::volumes::{self, Users, is_stopped, loss_of, name_of, stack_of};

/// A smaller log is not worth losing.
const LARGE_LOG_BYTES: u64 = 10 << 20;

/// In the order in which they are removed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    Containers,
    Images,
    Networks,
    Volumes,
    BuildCache,
    Logs,
}

pub struct Item {
    pub kind: Kind,
    pub leftover: Leftover,
    pub bytes: Option<u64>,
    /// A stack, or a container.
    pub owner: Option<String>,
    pub is_unused: bool,
    /// What is lost for good if it goes.
    pub loss: Option<Hazard>,
}

pub struct Survey {
    pub items: Vec<Item>,
    pub gaps: Vec<&'static str>,
}

impl Survey {
    pub async fn of(cx: &Context<'_>, with_logs: bool) -> Result<Self> {
        let host = cx.host()?;
        let (images, networks, usage) =
            (ApiPath::new(["images", "json"]), ApiPath::new(["networks"]), ApiPath::new(["system", "df"]));
        let list = |route| host.json::<Vec<Value>>(route);
        let lists = async { tokio::try_join!(Users::read(host), volumes::all(host), list(&images), list(&networks)) };
        let (lists, usage) = tokio::join!(lists, host.json::<Value>(&usage));
        let ((users, volumes, images, networks), mut survey) = (lists?, Self { items: Vec::new(), gaps: Vec::new() });
        survey.gaps.extend(
            usage.is_err().then_some("containers, volumes and the build cache, for which the engine took too long"),
        );
        let usage = usage.unwrap_or_default();
        let measured = |list: &str, key: &str| -> HashMap<&str, &Value> {
            each(&usage[list]).map(|it| (text(&it[key]), it)).collect()
        };
        survey.add_containers(&users, &measured("Containers", "Id"));
        survey.add_images(&users, &images, &measured("Images", "Id"));
        survey.add_networks(&users, &networks);
        survey.add_volumes(&users, &volumes, &measured("Volumes", "Name"));
        survey.add_build_cache(&usage["BuildCache"]);
        if with_logs {
            survey.add_logs(host).await?;
        }
        Ok(survey)
    }

    fn add_containers(&mut self, users: &Users, measured: &HashMap<&str, &Value>) {
        let modes: HashSet<&str> =
            users.0.iter().filter_map(|it| text(&it["HostConfig"]["NetworkMode"]).strip_prefix("container:")).collect();
        for container in &users.0 {
            let (id, name, stack) = (text(&container["Id"]), name_of(container).to_owned(), stack_of(container));
            let bytes = measured.get(id).map(|it| it["SizeRw"].as_u64().unwrap_or(0));
            let is_needed = modes.contains(id)
                || modes.contains(name.as_str())
                || container["Labels"][SWARM_SERVICE_LABEL].is_string();
            let loss = Hazard::Removes { resource: Resource::Container(name.clone()), stack: stack.clone(), bytes };
            let (leftover, is_unused) =
                (Leftover::Container { id: ContainerId::new(id), name }, is_stopped(container) && !is_needed);
            self.items.push(Item {
                kind: Kind::Containers,
                leftover,
                bytes,
                owner: stack,
                is_unused,
                loss: Some(loss),
            });
        }
    }

    fn add_images(&mut self, users: &Users, images: &[Value], measured: &HashMap<&str, &Value>) {
        let user_of: HashMap<&str, &Value> =
            users.0.iter().map(|container| (text(&container["ImageID"]), container)).collect();
        let parents: HashSet<&str> = images.iter().map(|image| text(&image["ParentId"])).collect();
        for image in images {
            let (id, tags) = (text(&image["Id"]), tags_of(image));
            let shared = measured.get(id).and_then(|it| it["SharedSize"].as_u64()).unwrap_or(0);
            let bytes = image["Size"].as_u64().map(|whole| whole.saturating_sub(shared));
            let is_only_here =
                !tags.is_empty() && each(&image["RepoDigests"]).all(|digest| text(digest).contains("<none>"));
            let owner =
                user_of.get(id).map(|user| stack_of(user).unwrap_or(name_of(user).to_owned())).or(stack_of(image));
            let (leftover, is_unused) =
                (Leftover::Image { id: Digest::new(id), tags }, !user_of.contains_key(id) && !parents.contains(id));
            let loss = is_only_here.then(|| Hazard::Deletes {
                what: leftover.to_string(),
                extent: format!("{}; no registry has it", size(bytes)),
            });
            self.items.push(Item { kind: Kind::Images, leftover, bytes, owner, is_unused, loss });
        }
    }

    fn add_networks(&mut self, users: &Users, networks: &[Value]) {
        let attached = users.0.iter().filter_map(|container| container["NetworkSettings"]["Networks"].as_object());
        let used: HashSet<&str> = attached.flat_map(|all| all.keys().map(String::as_str)).collect();
        // Other nodes may use one of Swarm's.
        for network in networks
            .iter()
            .filter(|network| !is_built_in(network) && network["Scope"] != "swarm" && network["ConfigOnly"] != true)
        {
            let (id, name) = (text(&network["Id"]).to_owned(), text(&network["Name"]).to_owned());
            let is_unused = !used.contains(name.as_str());
            let leftover = Leftover::Network { id, name };
            self.items.push(Item {
                kind: Kind::Networks,
                leftover,
                bytes: None,
                owner: stack_of(network),
                is_unused,
                loss: None,
            });
        }
    }

    fn add_volumes(&mut self, users: &Users, volumes: &BTreeMap<String, Value>, measured: &HashMap<&str, &Value>) {
        let user_of: HashMap<&str, &str> = users
            .0
            .iter()
            .flat_map(|it| each(&it["Mounts"]).map(|mount| (text(&mount["Name"]), name_of(it))))
            .collect();
        for volume in volumes.values() {
            let name = text(&volume["Name"]);
            let (bytes, user) = (measured.get(name).and_then(|it| it["UsageData"]["Size"].as_u64()), user_of.get(name));
            let leftover = Leftover::Volume { name: name.to_owned(), created: text(&volume["CreatedAt"]).to_owned() };
            let owner = stack_of(volume).or(user.map(|user| (*user).to_owned()));
            self.items.push(Item {
                kind: Kind::Volumes,
                leftover,
                bytes,
                owner,
                is_unused: user.is_none(),
                loss: Some(loss_of(volume, bytes)),
            });
        }
    }

    fn add_build_cache(&mut self, records: &Value) {
        let idle: Vec<&Value> = each(records).filter(|record| record["InUse"] != true).collect();
        let bytes =
            idle.iter().filter(|record| record["Shared"] != true).filter_map(|record| record["Size"].as_u64()).sum();
        let mut ids: Vec<String> = idle.iter().map(|record| text(&record["ID"]).to_owned()).collect();
        ids.sort();
        if !ids.is_empty() {
            let leftover = Leftover::BuildCache(ids);
            self.items.push(Item {
                kind: Kind::BuildCache,
                leftover,
                bytes: Some(bytes),
                owner: None,
                is_unused: true,
                loss: None,
            });
        }
    }

    async fn add_logs(&mut self, host: &dyn Host) -> Result<()> {
        let listed = host.containers().await?;
        let containers = host.inspect_all(&listed.iter().collect::<Vec<_>>()).await?;
        let Ok(sizes) = host.storage().log_sizes(&containers.iter().collect::<Vec<_>>()).await else {
            self.gaps.push("logs, which need root or the helper image");
            return Ok(());
        };
        for (container, &bytes) in
            containers.iter().filter_map(|container| Some((container, sizes.get(&container.id)?)))
        {
            let path = container.text("/LogPath").unwrap_or_default().to_owned();
            let leftover = Leftover::Log { container: container.name().to_owned(), path };
            let loss = Some(Hazard::Deletes { what: leftover.to_string(), extent: size(Some(bytes)) });
            let owner = stack_of(container.at("/Config"));
            self.items.push(Item {
                kind: Kind::Logs,
                leftover,
                bytes: Some(bytes),
                owner,
                is_unused: bytes >= LARGE_LOG_BYTES,
                loss,
            });
        }
        Ok(())
    }
}
