//! A stack's files as the host's Compose understands them.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use quaymaster_model::docker::HostPort;
use quaymaster_model::files::Hash;
use quaymaster_model::stacks::{Draft, HASH_LABEL, Profiles, Project, Survey, Surveyed, failure};
use quaymaster_text::{compose, dotenv, mask};
use regex::Regex;

use super::find::{Stack, service_of};
use super::project;
use crate::prelude::*;

static UNSET: LazyLock<Regex> = LazyLock::new(|| regex(r#"The \\?"([^"\\]+)\\?" variable is not set"#));
static LINE: LazyLock<Regex> = LazyLock::new(|| regex(r"\b(?:line |at L)([0-9]+)"));
static PATH: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"\b(?:services|volumes|networks|secrets|configs)[.\[][^ :']+"#));
static QUOTED: LazyLock<Regex> = LazyLock::new(|| regex(r#"["']([A-Za-z0-9_./:-]+)["']|[Pp]roperty ([^ ]+) is"#));

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

#[derive(Clone)]
pub struct Config {
    /// With variables filled in, so it holds secrets.
    model: Value,
    /// The variables for which Compose would put in a blank.
    pub unset: BTreeSet<String>,
    /// The services that run without being named.
    pub usual: Vec<String>,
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
        let mut config = Self { model, unset, usual: Vec::new() };
        let profiles = project::variables(project, &files).remove("COMPOSE_PROFILES").unwrap_or_default();
        let is_on = |profile: &Value| profiles.split(',').map(str::trim).any(|on| on == "*" || profile == on);
        let usual =
            config.services().filter(|it| it.list("profiles").is_empty() || it.list("profiles").iter().any(is_on));
        config.usual = usual.map(|service| service.name.to_owned()).collect();
        Ok(config)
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

    /// The services all of whose containers were made from exactly these settings.
    pub async fn services_in_step(&self, host: &dyn Host, stack: &Stack) -> Result<BTreeSet<String>> {
        let members = stack.members();
        if members.is_empty() {
            return Ok(BTreeSet::new());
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
        Ok(hashes.into_iter().filter(is_in_step).map(|(name, _)| name).collect())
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

/// Names the file and the line, and repeats nothing that Compose quotes from an env file.
fn explain(remarks: &str, project: &Project, files: &Survey) -> Error {
    for file in project.env_files() {
        if let Some(Err(problem)) = project::text(files, &file).map(|text| dotenv::parse(&text, &|_| None)) {
            return Error::new(Code::ComposeInvalid, format!("{} {problem}.", project.short(&file)), "Mend that line.");
        }
    }
    let mut error = failure::classify(remarks, Code::ComposeInvalid);
    let texts: Vec<(&str, String)> =
        project.files.iter().filter_map(|file| Some((project.short(file), project::text(files, file)?))).collect();
    error.message =
        without_quotations(&error.message.replace(&format!("{}/", project.folder), ""), project, files, &texts);
    if let Some((name, problem)) = texts.iter().find_map(|(name, text)| Some((name, compose::outline(text).err()?))) {
        let message = format!("{name} line {}: {}.", problem.line, problem.problem);
        return Error::new(Code::ComposeYaml, message, "Mend the YAML there.").with("line", problem.line);
    }
    let named = texts.iter().filter(|(name, _)| error.message.contains(name)).chain(&texts);
    match named.into_iter().find_map(|(name, text)| Some((name, line_in(&error.message, text)?))) {
        Some((name, line)) => {
            let cause = error.message.trim_start_matches(&format!("validating {name}: "));
            Error { message: format!("{name} line {line}: {cause}"), ..error }.with("line", line)
        }
        None => error,
    }
}

fn is_about_yaml(message: &str) -> bool {
    failure::classify(message, Code::ComposeInvalid).code == Code::ComposeYaml
}

/// Compose gives a line, or a path of keys, or only the value that it stumbled on.
fn line_in(message: &str, text: &str) -> Option<usize> {
    if let Some(line) = LINE.captures(message) {
        return line[1].parse().ok().filter(|_| is_about_yaml(message));
    }
    let quoted: Vec<&str> =
        QUOTED.captures_iter(message).filter_map(|it| Some(it.get(1).or(it.get(2))?.as_str())).collect();
    if let Some(path) = PATH.find(message) {
        let path = path.as_str().split(['.', '[', ']']).filter(|part| !part.is_empty());
        return compose::line_of(text, &path.chain(quoted.first().copied()).collect::<Vec<_>>());
    }
    let service =
        message.starts_with("service ").then(|| compose::line_of(text, &["services", quoted.first()?])).flatten();
    let words = message.trim_end_matches('.').trim_end_matches(": invalid compose project");
    let value = match words.split_once(" not found") {
        Some((file, _)) => file.rsplit(' ').next(),
        None => quoted.iter().skip(usize::from(service.is_some())).next_back().copied().or(words.rsplit(' ').next()),
    }?;
    let is_part = |c: char| c.is_alphanumeric() || "_-./".contains(c);
    let holds = |line: &str| line.split(|c| !is_part(c)).any(|word| word.trim_start_matches("./") == value);
    let mut lines = (1..).zip(text.lines()).skip(service.unwrap_or(1) - 1);
    lines.find(|(_, line)| !line.trim_start().starts_with('#') && holds(line)).map(|(number, _)| number).or(service)
}

/// Compose quotes the lines of any file that it is pointed at, and pieces of values, which no mask can match.
fn without_quotations(message: &str, project: &Project, files: &Survey, texts: &[(&str, String)]) -> String {
    if let Some(line) = LINE.find(message).filter(|_| !is_about_yaml(message)) {
        return format!("An env_file is not valid: {}.", &message[..line.end()]);
    }
    let variables = project::variables(project, files);
    let secrets = variables.iter().filter(|(name, value)| mask::is_secret_variable(name, value));
    let secrets: Vec<String> = secrets.map(|(_, value)| value.to_lowercase()).collect();
    let is_shown = |word: &str| texts.iter().any(|(_, text)| text.contains(word));
    let is_boundary = |c: char| c.is_whitespace() || "\"'`:,".contains(c);
    let mut in_excerpt = false;
    let pieces = message.split_inclusive(is_boundary).map(|piece| {
        let word = piece.trim_end_matches(is_boundary).trim_end_matches('.');
        let is_piece = word.len() > 2 && secrets.iter().any(|secret| secret.contains(&word.to_lowercase()));
        let is_hidden = (in_excerpt || is_piece) && !is_shown(word);
        in_excerpt ^= piece.ends_with('`');
        if is_hidden { format!("…{}", &piece[word.len()..]) } else { piece.to_owned() }
    });
    pieces.collect()
}
