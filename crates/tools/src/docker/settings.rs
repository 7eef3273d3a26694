//! A container's settings as arguments, and what they do to a blueprint.

use quaymaster_model::docker::{Blueprint, HostPort};
use quaymaster_model::files::path;
use quaymaster_text::mask::{find_masks, secrets_in_variables};
use quaymaster_text::shell;
use serde_json::Map;

use crate::prelude::*;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// KEY=VALUE each.
    #[serde(default)]
    env: Vec<String>,
    /// [ADDRESS:]HOST:CONTAINER[/udp] each. An update replaces all.
    #[serde(default)]
    ports: Vec<String>,
    /// VOLUME_OR_PATH:TARGET[:ro] each.
    #[serde(default)]
    volumes: Vec<String>,
    /// NAME[:ALIAS] each, or host, none or container:NAME. An update replaces all.
    #[serde(default)]
    networks: Vec<String>,
    /// KEY=VALUE each.
    #[serde(default)]
    labels: Vec<String>,
    /// Split as a shell would, and run without one.
    command: Option<String>,
    entrypoint: Option<String>,
    user: Option<String>,
    workdir: Option<String>,
    hostname: Option<String>,
    /// A shell command, tried every 5 s.
    health_command: Option<String>,
    /// Such as 10m. Three files are kept.
    log_max_size: Option<String>,
    #[serde(default)]
    cap_add: Vec<String>,
    /// Paths of the host.
    #[serde(default)]
    devices: Vec<String>,
    privileged: Option<Switch>,
    #[serde(flatten)]
    limits: Limits,
}

// Not a bool, for which leaving it out would mean false.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Switch {
    True,
    False,
}

#[derive(Deserialize, JsonSchema)]
pub struct Limits {
    /// Such as 512m or 2g.
    memory: Option<String>,
    cpus: Option<f64>,
    pids: Option<u32>,
    restart: Option<Restart>,
}

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Restart {
    No,
    Always,
    UnlessStopped,
    OnFailure,
}

impl Limits {
    /// The fields of `HostConfig` that are to change.
    pub fn changes(&self, now: &Value) -> Result<Map<String, Value>> {
        let mut changes = json!({});
        if let Some(memory) = given(&self.memory).map(bytes).transpose()? {
            let swap = match (now["MemorySwap"].as_i64(), now["Memory"].as_i64()) {
                (Some(-1), _) => -1,
                (Some(total @ 1..), Some(own)) => memory.saturating_add(total - own),
                _ => memory.saturating_mul(2),
            };
            (changes["Memory"], changes["MemorySwap"]) = (memory.into(), swap.into());
        }
        match self.cpus {
            Some(cpus) if cpus < 0.01 => {
                return Err(Error::argument("`cpus` is below 0.01.", "Give a number of cores, such as 0.5."));
            }
            // The Engine takes the limit in one of its two forms only.
            Some(cpus) if now["CpuQuota"].as_i64() > Some(0) => {
                changes["CpuQuota"] =
                    json!((cpus * now["CpuPeriod"].as_f64().filter(|&it| it > 0.0).unwrap_or(1e5)) as i64);
            }
            Some(cpus) => changes["NanoCpus"] = json!((cpus * 1e9).round() as i64),
            None => {}
        }
        if let Some(pids) = self.pids {
            changes["PidsLimit"] = pids.into();
        }
        if let Some(name) = self.restart {
            changes["RestartPolicy"] = json!({ "Name": name, "MaximumRetryCount": 0 });
        }
        Ok(changes.as_object().cloned().unwrap_or_default())
    }
}

fn bytes(size: &str) -> Result<i64> {
    let lower = size.to_lowercase();
    let digits = lower.trim_end_matches(char::is_alphabetic);
    let unit = lower[digits.len()..].trim_end_matches('b').trim_end_matches('i');
    let shift = ["", "k", "m", "g", "t"].iter().position(|known| *known == unit);
    let amount = digits.trim().parse::<f64>().ok().filter(|amount| *amount > 0.0 && amount.is_finite());
    let bytes = amount.zip(shift).map(|(amount, shift)| (amount * (1u64 << (10 * shift)) as f64) as i64);
    bytes.ok_or_else(|| Error::argument(format!("`{size}` is no size."), "Write it as 512m or 2g."))
}

fn refuse_masks<'a>(texts: impl IntoIterator<Item = &'a String>) -> Result<()> {
    if texts.into_iter().any(|text| find_masks(text).next().is_some()) {
        let next = "To keep a value, leave its key out. Stacks can copy and generate secrets: see update_stack_env.";
        return Err(Error::new(Code::MaskMisplaced, "A mask stands for a secret, and cannot be set as a value.", next));
    }
    Ok(())
}

pub fn pairs<'a>(argument: &str, entries: &'a [String]) -> Result<Vec<(&'a str, &'a str)>> {
    refuse_masks(entries)?;
    let pair = |entry: &'a String| {
        entry.split_once('=').filter(|(key, _)| !key.trim().is_empty()).map(|(key, value)| (key.trim(), value))
    };
    // The entry is not quoted, since it may be a secret.
    let refusal = || Error::argument(format!("An entry of `{argument}` has no key."), "Write each as KEY=VALUE.");
    entries.iter().map(|entry| pair(entry).ok_or_else(refusal)).collect()
}

pub fn object(argument: &str, entries: &[String]) -> Result<Value> {
    Ok(pairs(argument, entries)?.into_iter().map(|(key, value)| (key.to_owned(), Value::from(value))).collect())
}

/// Sets and removes variables in a list of `KEY=VALUE`, and keeps its order.
pub fn merge_variables(host: &dyn Host, list: &mut Value, set: &[String], remove: &[String]) -> Result<()> {
    let new = pairs("env", set)?;
    if new.is_empty() && remove.is_empty() {
        return Ok(());
    }
    host.compose().learn(secrets_in_variables(new.iter().copied()));
    let key = |entry: &str| entry.split('=').next().unwrap_or_default().to_owned();
    if let Some(unknown) = remove.iter().find(|name| each(list).all(|entry| key(text(entry)) != **name)) {
        return Err(Error::argument(
            format!("It has no variable {unknown} of its own."),
            "One that its image sets can only be given another value.",
        ));
    }
    let mut all: Vec<String> =
        each(list).map(|entry| text(entry).to_owned()).filter(|entry| !remove.contains(&key(entry))).collect();
    for (name, value) in new {
        match all.iter_mut().find(|entry| key(entry) == name) {
            Some(entry) => *entry = format!("{name}={value}"),
            None => all.push(format!("{name}={value}")),
        }
    }
    *list = all.into();
    Ok(())
}

pub fn check_name(kind: &str, name: &str) -> Result<()> {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte));
    if is_plain && (2..=200).contains(&name.len()) && name.starts_with(char::is_alphanumeric) {
        return Ok(());
    }
    Err(Error::argument(
        format!("`{name}` cannot name a {kind}."),
        "Use two or more letters, digits, dots, dashes and underscores.",
    ))
}

/// Drops whatever is mounted at a path.
pub fn unmount(blueprint: &mut Blueprint, target: &str) -> bool {
    let (mut was_there, target) = (false, path::normal("/", target));
    for list in ["Binds", "Mounts"] {
        if let Some(Value::Array(all)) = blueprint.settings["HostConfig"].get_mut(list) {
            let at = |it: &Value| {
                path::normal(
                    "/",
                    it.as_str().map_or(text(&it["Target"]), |bind| bind.split(':').nth(1).unwrap_or(bind)),
                )
            };
            was_there |= all.extract_if(.., |mount| at(mount) == target).count() > 0;
        }
    }
    was_there
}

fn append(list: &mut Value, item: Value) {
    *list = each(list).filter(|known| **known != item).cloned().chain([item.clone()]).collect();
}

impl Settings {
    pub fn apply(&self, host: &dyn Host, blueprint: &mut Blueprint, remove_variables: &[String]) -> Result<()> {
        refuse_masks([&self.command, &self.entrypoint, &self.health_command].into_iter().flatten())?;
        self.mount(blueprint)?;
        self.attach(blueprint)?;
        let settings = &mut blueprint.settings;
        merge_variables(host, &mut settings["Env"], &self.env, remove_variables)?;
        pairs("labels", &self.labels)?.into_iter().for_each(|(key, value)| settings["Labels"][key] = value.into());
        for (field, line) in [("Cmd", &self.command), ("Entrypoint", &self.entrypoint)] {
            let unreadable = |why| {
                Error::argument(
                    format!("The command cannot be read: {why}."),
                    "Quote as in a shell. For pipes, use sh -c '...'.",
                )
            };
            if let Some(line) = given(line) {
                settings[field] = shell::split(line).map_err(unreadable)?.into();
            }
        }
        for (field, value) in [("User", &self.user), ("WorkingDir", &self.workdir), ("Hostname", &self.hostname)] {
            given(value).into_iter().for_each(|value| settings[field] = value.into());
        }
        if let Some(check) = given(&self.health_command) {
            settings["Healthcheck"] =
                json!({ "Test": ["CMD-SHELL", check], "Interval": 5_000_000_000u64, "Retries": 6 });
        }
        if !self.ports.is_empty() {
            settings["HostConfig"]["PortBindings"] = json!({});
        }
        for entry in &self.ports {
            for (port, binding) in bindings(entry.trim()).ok_or_else(|| {
                Error::argument(
                    format!("`{entry}` is no port mapping."),
                    "Write it as 8080:80, 127.0.0.1:8080:80 or 53:53/udp.",
                )
            })? {
                settings["ExposedPorts"][&port] = json!({});
                append(&mut settings["HostConfig"]["PortBindings"][&port], binding);
            }
        }
        let on_host = &mut settings["HostConfig"];
        if let Some(size) = given(&self.log_max_size) {
            let driver = if on_host["LogConfig"]["Type"] == "local" { "local" } else { "json-file" };
            on_host["LogConfig"] =
                json!({ "Type": driver, "Config": { "max-size": bytes(size)?.to_string(), "max-file": "3" } });
        }
        self.cap_add.iter().for_each(|name| append(&mut on_host["CapAdd"], name.trim().to_uppercase().into()));
        for device in &self.devices {
            let (outside, inside) = device.split_once(':').unwrap_or((device, device));
            append(
                &mut on_host["Devices"],
                json!({ "PathOnHost": outside, "PathInContainer": inside, "CgroupPermissions": "rwm" }),
            );
        }
        if let Some(switch) = &self.privileged {
            on_host["Privileged"] = matches!(switch, Switch::True).into();
        }
        self.limits.changes(on_host)?.into_iter().for_each(|(field, value)| on_host[field] = value);
        Ok(())
    }

    fn mount(&self, blueprint: &mut Blueprint) -> Result<()> {
        for entry in self.volumes.iter().map(|entry| entry.trim()) {
            match entry.split(':').collect::<Vec<_>>()[..] {
                [source, target] | [source, target, _]
                    if target.starts_with('/') && !source.starts_with(['.', '~']) =>
                {
                    if !source.starts_with('/') {
                        check_name("volume", source)?;
                    }
                    unmount(blueprint, target);
                    append(&mut blueprint.settings["HostConfig"]["Binds"], entry.into());
                }
                _ => {
                    return Err(Error::argument(
                        format!("`{entry}` is no mount."),
                        "Write it as NAME:/target or /absolute/path:/target:ro.",
                    ));
                }
            }
        }
        Ok(())
    }

    fn attach(&self, blueprint: &mut Blueprint) -> Result<()> {
        let Some(first) = self.networks.first().map(|name| name.trim()) else { return Ok(()) };
        let before = std::mem::take(&mut blueprint.networks);
        let is_mode = |name: &str| matches!(name, "host" | "none") || name.starts_with("container:");
        if self.networks.len() > 1 && self.networks.iter().any(|name| is_mode(name.trim())) {
            return Err(Error::argument("host, none and container:NAME go with no other network.", "Name it alone."));
        }
        blueprint.settings["HostConfig"]["NetworkMode"] =
            if is_mode(first) { first } else { first.split(':').next().unwrap_or(first) }.into();
        for entry in self.networks.iter().map(|name| name.trim()).filter(|name| !is_mode(name)) {
            let (name, alias) = entry.split_once(':').map_or((entry, None), |(name, alias)| (name, Some(alias)));
            let endpoint = blueprint.networks.entry(name).or_insert(before.get(name).cloned().unwrap_or(json!({})));
            alias.into_iter().for_each(|alias| append(&mut endpoint["Aliases"], alias.into()));
        }
        Ok(())
    }
}

/// The container's ports, each with its binding.
fn bindings(entry: &str) -> Option<Vec<(String, Value)>> {
    let (mapping, protocol) = entry.split_once('/').unwrap_or((entry, "tcp"));
    let mut parts = mapping.rsplitn(3, ':');
    let range = |text: &str| {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        Some((first.parse::<u16>().ok()?..=last.parse().ok()?).collect::<Vec<u16>>())
    };
    let (inner, outer) = (range(parts.next()?)?, parts.next().filter(|it| !it.is_empty()).map(range));
    let address = parts.next().unwrap_or_default().trim_matches(['[', ']']);
    let outer: Vec<String> = outer
        .map_or(Some(vec![String::new(); inner.len()]), |ports| Some(ports?.iter().map(u16::to_string).collect()))?;
    let is_valid = ["tcp", "udp", "sctp"].contains(&protocol)
        && (address.is_empty() || address.parse::<std::net::IpAddr>().is_ok());
    let pair = |(inner, outer): (&u16, &String)| {
        (format!("{inner}/{protocol}"), json!({ "HostIp": address, "HostPort": outer }))
    };
    (is_valid && !inner.is_empty() && inner.len() == outer.len()).then(|| inner.iter().zip(&outer).map(pair).collect())
}

pub fn host_ports(blueprint: &Blueprint) -> Vec<HostPort> {
    let asked = quaymaster_model::docker::Container { id: blueprint.id.clone(), raw: blueprint.settings.clone() };
    asked.host_ports()
}
