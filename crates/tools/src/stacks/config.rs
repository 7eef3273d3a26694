//! A stack's files as the host's Compose understands them.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use quaymaster_model::docker::{HostPort, Listed};
use quaymaster_model::files::{Hash, path};
use quaymaster_model::place::{ContainerRef, Place, User};
use quaymaster_model::stacks::{Draft, HASH_LABEL, Profiles, Project, Survey, Surveyed, failure};
use quaymaster_text::mask;
use regex::Regex;

use super::complaints::explain;
use super::file::MOST_BYTES;
use super::find::{Stack, service_of};
use super::project;
use crate::prelude::*;

static UNSET: LazyLock<Regex> = LazyLock::new(|| regex(r#"The \\?"([^"\\]+)\\?" variable is not set"#));

#[derive(Clone)]
pub struct Config {
    /// With variables filled in, so it holds secrets.
    model: Value,
    /// The variables for which Compose would put in a blank.
    pub unset: BTreeSet<String>,
    /// The services that run without being named.
    pub usual: Vec<String>,
    pub variables: HashMap<String, String>,
}

/// How a stack's containers stand to its files. A service that is in neither list has other settings.
#[derive(Default)]
pub struct Comparison {
    /// All their containers were made from exactly these files.
    pub in_step: BTreeSet<String>,
    /// A config or a secret that Compose copies in has changed, which Compose itself does not notice.
    pub outdated: BTreeSet<String>,
}

#[derive(Clone, Copy)]
pub struct Service<'a> {
    pub name: &'a str,
    pub settings: &'a Value,
    pub config: &'a Config,
}

impl Config {
    pub async fn load(host: &dyn Host, stack: &Stack, drafts: &[Draft]) -> Result<Self> {
        let (project, compose) = (stack.project()?, host.compose());
        let files = as_drafted(stack, drafts);
        let mut verdict = compose.config(project, drafts, Profiles::All).await?;
        // A service that is not in use may lack its env file, and Compose would not mind.
        if verdict.model.is_none()
            && failure::classify(&verdict.remarks, Code::ComposeInvalid).code == Code::EnvFileMissing
        {
            let active = compose.config(project, drafts, Profiles::Active).await?;
            let has =
                |model: &Value| stack.members().iter().all(|one| model["services"].get(service_of(one)).is_some());
            if active.model.as_ref().is_some_and(has) {
                verdict = active;
            }
        }
        let Some(model) = verdict.model else { return Err(explain(&verdict.remarks, project, &files)) };
        compose.learn(mask::secrets_in_json(&model["services"]));
        let unset = UNSET.captures_iter(&verdict.remarks).map(|found| found[1].to_owned()).collect();
        let mut config = Self { model, unset, usual: Vec::new(), variables: project::variables(project, &files) };
        config.refuse_secret_name(project)?;
        let profiles = config.variables.get("COMPOSE_PROFILES").cloned().unwrap_or_default();
        let is_on = |profile: &Value| profiles.split(',').map(str::trim).any(|on| on == "*" || profile == on);
        let usual =
            config.services().filter(|it| it.list("profiles").is_empty() || it.list("profiles").iter().any(is_on));
        config.usual = usual.map(|service| service.name.to_owned()).collect();
        Ok(config)
    }

    /// Compose puts a name in lower case, in which no mask would match.
    fn refuse_secret_name(&self, project: &Project) -> Result<()> {
        let is_in_name = |(key, value): &(&String, &String)| {
            let spelled = project::normal_name(value);
            mask::is_secret_variable(key, value)
                && mask::Secret::new(value).is_some()
                && spelled.len() > 5
                && self.name().contains(&spelled)
        };
        let is_given = project.is_name_fixed || self.name() == project::new(&project.folder).name;
        match self.variables.iter().find(is_in_name).filter(|_| !is_given) {
            Some((key, _)) => Err(Error::new(
                Code::ComposeInvalid,
                format!("The project's name would show {key}."),
                "Choose another.",
            )),
            None => Ok(()),
        }
    }

    pub fn name(&self) -> &str {
        self.model["name"].as_str().unwrap_or_default()
    }

    pub fn meaning(&self) -> Hash {
        Hash::of(self.model.to_string().as_bytes())
    }

    pub fn services(&self) -> impl Iterator<Item = Service<'_>> {
        let services = self.model["services"].as_object().into_iter().flatten();
        services.map(|(name, settings)| Service { name, settings, config: self })
    }

    pub fn service(&self, name: &str) -> Option<Service<'_>> {
        self.services().find(|service| service.name == name)
    }

    /// A top-level volume, by the key that services use.
    pub fn volume(&self, key: &str) -> &Value {
        &self.model["volumes"][key]
    }

    pub fn network(&self, key: &str) -> &Value {
        &self.model["networks"][key]
    }

    pub async fn compare(&self, host: &dyn Host, stack: &Stack) -> Result<Comparison> {
        let members = stack.members();
        if members.is_empty() {
            return Ok(Comparison::default());
        }
        // Compose hashes a service after it has put in the ids of the containers whose namespaces it shares.
        let mut model = self.model.clone();
        for service in model["services"].as_object_mut().into_iter().flat_map(|services| services.values_mut()) {
            for namespace in ["network_mode", "ipc", "pid"] {
                let owner = service.get(namespace).and_then(|mode| mode.as_str()?.strip_prefix("service:"));
                if let Some(owner) = members.iter().find(|one| Some(service_of(one)) == owner) {
                    service[namespace] = format!("container:{}", owner.id).into();
                }
            }
        }
        let hashes: HashMap<String, String> = host.compose().hashes(&model).await?;
        let is_in_step = |(name, hash): &(String, String)| {
            members.iter().filter(|one| service_of(one) == name).all(|one| one.label(HASH_LABEL) == Some(hash))
        };
        let mut comparison = Comparison::default();
        for service in hashes.into_iter().filter(is_in_step).filter_map(|(name, _)| self.service(&name)) {
            match members.iter().find(|one| service_of(one) == service.name) {
                Some(container) if self.has_outdated_copy(host, service, container).await => &mut comparison.outdated,
                _ => &mut comparison.in_step,
            }
            .insert(service.name.to_owned());
        }
        Ok(comparison)
    }

    async fn has_outdated_copy(&self, host: &dyn Host, service: Service<'_>, container: &Listed) -> bool {
        let inside = ContainerRef { id: container.id.clone(), name: container.name().to_owned() };
        let files = host.files(&Place { container: Some(inside), user: User::Default }, None);
        for (target, source) in service.injections() {
            let variable = || self.variables.get(source["environment"].as_str()?).cloned();
            if let Some(content) = variable().or_else(|| Service::text_of(&source["content"]))
                && files.read(&target, MOST_BYTES).await.is_ok_and(|copy| copy.bytes != content.as_bytes())
            {
                return true;
            }
        }
        false
    }
}

impl<'a> Service<'a> {
    /// Compose prints a `$` doubled.
    pub fn text_of(value: &Value) -> Option<String> {
        value.as_str().map(|text| text.replace("$$", "$"))
    }

    pub fn list(&self, key: &str) -> &'a [Value] {
        self.settings[key].as_array().map_or(&[], Vec::as_slice)
    }

    /// Its configs and secrets: where each goes, and how the file declares it.
    pub fn injections(&self) -> impl Iterator<Item = (String, &'a Value)> + use<'a> {
        let service = *self;
        [("configs", "/"), ("secrets", "/run/secrets")].into_iter().flat_map(move |(kind, folder)| {
            service.list(kind).iter().filter_map(move |entry| {
                let key = entry["source"].as_str()?;
                Some((path::normal(folder, entry["target"].as_str().unwrap_or(key)), &service.config.model[kind][key]))
            })
        })
    }

    pub fn image(&self) -> String {
        Self::text_of(&self.settings["image"]).unwrap_or_else(|| format!("{}-{}", self.config.name(), self.name))
    }

    pub fn is_built(&self) -> bool {
        self.settings.get("build").is_some()
    }

    pub fn replicas(&self) -> usize {
        let count = self.settings["scale"].as_u64().or(self.settings["deploy"]["replicas"].as_u64());
        count.map_or(1, |count| count as usize)
    }

    pub fn dependencies(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let all = self.settings["depends_on"].as_object().into_iter().flatten();
        all.filter(|(_, terms)| terms["required"] != false).map(|(name, _)| name.as_str())
    }

    /// The service whose network it shares.
    pub fn network_parent(&self) -> Option<&'a str> {
        self.settings["network_mode"].as_str()?.strip_prefix("service:")
    }

    pub fn is_awaited_to_finish(&self) -> bool {
        self.config
            .services()
            .any(|other| other.settings["depends_on"][self.name]["condition"] == "service_completed_successfully")
    }

    /// The ports that it must have. Of a range for one port, any will do.
    pub fn ports(&self) -> Vec<HostPort> {
        let port = |port: &Value| {
            Some(HostPort {
                address: port["host_ip"].as_str().and_then(|address| address.trim_matches(['[', ']']).parse().ok()),
                number: port["published"].as_str()?.parse().ok().filter(|&number| number != 0)?,
                protocol: port["protocol"].as_str().unwrap_or("tcp").parse().ok()?,
            })
        };
        self.list("ports").iter().filter_map(port).filter(|_| self.settings["network_mode"] != "host").collect()
    }
}

/// The stack's files as they would be with these drafts saved.
pub fn as_drafted(stack: &Stack, drafts: &[Draft]) -> Survey {
    let mut files = stack.scene.survey.files.clone();
    for draft in drafts {
        match &draft.bytes {
            Some(bytes) => {
                files.insert(draft.path.clone(), Some(Surveyed { bytes: bytes.clone(), modified: i64::MAX }))
            }
            None => files.remove(&draft.path),
        };
    }
    Survey { files, ..Survey::default() }
}
