use jiff::Timestamp;
use quaymaster_model::docker::{Container, ContainerState, Exit, Health, SERVICE_LABEL, STACK_LABEL};
use quaymaster_text::fit::shorten;
use quaymaster_text::mask::Masker;
use quaymaster_text::nearest::nearest;
use quaymaster_text::terminal;
use serde_json::Map;

use super::words;
use crate::prelude::*;
use crate::time::seconds_since;

const LONGEST_HEALTH_OUTPUT: usize = 500;
/// Short names for the sections that are asked for most.
const SECTIONS: [(&str, &str); 7] = [
    ("all", ""),
    ("env", "Config.Env"),
    ("labels", "Config.Labels"),
    ("health", "State.Health"),
    ("networks", "NetworkSettings.Networks"),
    ("network", "NetworkSettings"),
    ("ports", "NetworkSettings.Ports"),
];

/// A container's state, last exit, health, command, ports, networks, mounts, limits and env.
#[derive(Deserialize, JsonSchema)]
pub struct InspectContainer {
    /// A name or an id prefix.
    name: String,
    /// Raw JSON instead: all, env, labels, health, or a path such as HostConfig.LogConfig.
    section: Option<String>,
}

tool!(InspectContainer, "inspect_container", Read, OneHost, [Core, Docker]);

impl InspectContainer {
    async fn run(self, cx: &Context<'_>) -> Result<Outcome> {
        let host = cx.host()?;
        let mut container = host.container(&self.name).await?;
        if let Some(path) = given(&self.section) {
            // A value that is picked out loses the name that marks it as a secret, so mask first.
            cx.server.masker().mask_json(&mut container.raw);
            let answer = Answer::new(json!({ "json": section(&container.raw, path)? }));
            return Ok(answer.rest("Ask for a smaller section.").into());
        }
        let came_back = container.state() == ContainerState::Running && container.number("/RestartCount").is_some();
        let exit = if came_back { host.recent_exits().await.unwrap_or_default().remove(&container.id) } else { None };
        let summary = summary(&container, exit, host.engine().await?.now, &cx.server.masker());
        Ok(Answer::new(summary).rest("Ask for one section.").into())
    }
}

fn section<'a>(raw: &'a Value, path: &str) -> Result<&'a Value> {
    let long_form = SECTIONS.iter().find(|(short, _)| short.eq_ignore_ascii_case(path));
    let mut rest = long_form.map_or(path, |(_, long)| long).trim_start_matches('.');
    let mut value = raw;
    while !rest.is_empty() {
        let (step, after) = rest.split_once('.').unwrap_or((rest, ""));
        let field = |name: &str| {
            let mut fields = value.as_object().into_iter().flatten();
            value.get(name).or_else(|| {
                fields.find(|(key, _)| key.eq_ignore_ascii_case(&name.replace('_', ""))).map(|(_, value)| value)
            })
        };
        // A label's name has dots of its own.
        let whole = field(rest).map(|found| (found, ""));
        let next = whole.or_else(|| Some((field(step).or_else(|| value.get(step.parse::<usize>().ok()?))?, after)));
        (value, rest) = match next {
            Some(next) => next,
            None if long_form.is_some() => return Ok(&Value::Null),
            None => {
                return Err(Error::new(
                    Code::NotFound,
                    format!("There is no section `{step}` in `{path}`."),
                    sections_in(value, step),
                ));
            }
        };
    }
    Ok(value)
}

fn sections_in(value: &Value, wanted: &str) -> String {
    match value.as_object().filter(|fields| !fields.is_empty()) {
        Some(fields) => {
            let names: Vec<&str> = fields.keys().map(String::as_str).collect();
            nearest(wanted, names.iter().copied()).or(&format!("There are: {}.", names.join(", ")))
        }
        None => "Ask for the section that would hold it.".to_owned(),
    }
}

pub fn summary(container: &Container, exit: Option<Exit>, now: Timestamp, masker: &Masker) -> Value {
    let is_up = container.exit_code().is_none();
    let since = container.time(if is_up { "/State/StartedAt" } else { "/State/FinishedAt" });
    let mut command = json!([&[container.at("/Path").clone()], container.list("/Args")].concat());
    // Its words are joined below, and only their positions mark some as secrets.
    masker.mask_json(&mut command);
    json!({
        "name": container.name(),
        "id": container.id.short(),
        "stack": container.label(STACK_LABEL),
        "service": container.label(SERVICE_LABEL),
        "image": container.text("/Config/Image").map(words::image),
        "image_id": container.text("/Image").map(words::image),
        "state": container.state(),
        "for_seconds": since.map(|since| seconds_since(since, now)),
        "restarts": container.number("/RestartCount"),
        "last_exit": container.exit_code().or(exit.map(|exit| exit.code)),
        "last_exit_ago_seconds": exit.map(|exit| seconds_since(exit.at, now)),
        "out_of_memory": container.flag("/State/OOMKilled").then_some(true),
        "start_error": container.start_error(),
        "health": container.health(),
        "health_check": failing_check(container, masker),
        "age_seconds": container.time("/Created").map(|created| seconds_since(created, now)),
        "command": command_line(&command),
        "user": container.text("/Config/User"),
        "workdir": container.text("/Config/WorkingDir"),
        "restart": container.text("/HostConfig/RestartPolicy/Name").filter(|&policy| policy != "no"),
        "removed_on_stop": container.flag("/HostConfig/AutoRemove").then_some(true),
        "ports": words::ports(&container.ports()),
        "network_mode": container.text("/HostConfig/NetworkMode").filter(|mode| mode.starts_with("container:")),
        "networks": networks(container),
        "mounts": mounts(container),
        "memory_limit_bytes": container.number("/HostConfig/Memory"),
        "cpu_limit": container.number("/HostConfig/NanoCpus").map(|nanos| nanos as f64 / 1e9),
        "privileged": container.flag("/HostConfig/Privileged").then_some(true),
        "capabilities": container.at("/HostConfig/CapAdd"),
        "devices": container.list("/HostConfig/Devices").iter().map(|device| &device["PathOnHost"]).collect::<Vec<_>>(),
        "read_only": container.flag("/HostConfig/ReadonlyRootfs").then_some(true),
        "env": container.at("/Config/Env"),
        "labels": own_labels(container),
    })
}

fn command_line(words: &Value) -> String {
    let words = each(words).filter_map(Value::as_str);
    let quoted = words.map(|word| {
        if word.is_empty() || word.contains(char::is_whitespace) {
            format!("'{}'", word.replace('\'', r"'\''"))
        } else {
            word.to_owned()
        }
    });
    quoted.collect::<Vec<_>>().join(" ")
}

fn failing_check(container: &Container, masker: &Masker) -> Option<Value> {
    let last = container.list("/State/Health/Log").last().filter(|last| last["ExitCode"] != 0)?;
    container.health().filter(|&health| health != Health::Healthy)?;
    let output = terminal::plain(last["Output"].as_str().unwrap_or_default().trim());
    Some(json!({
        "failures": container.at("/State/Health/FailingStreak"),
        "exit": last["ExitCode"],
        "output": shorten(&masker.mask(&output), LONGEST_HEALTH_OUTPUT),
    }))
}

fn networks(container: &Container) -> Vec<Value> {
    let attached = container.at("/NetworkSettings/Networks").as_object().into_iter().flatten();
    let describe = |(name, network): (&String, &Value)| {
        let aliases = each(&network["Aliases"]).filter_map(Value::as_str);
        let aliases: Vec<&str> =
            aliases.filter(|&alias| alias != container.name() && alias != container.id.short()).collect();
        json!({ "name": name, "ip": network["IPAddress"], "ipv6": network["GlobalIPv6Address"], "aliases": aliases })
    };
    attached.map(describe).collect()
}

fn mounts(container: &Container) -> Vec<Value> {
    let describe = |mount: &Value| {
        let source = if mount["Type"] == "volume" { &mount["Name"] } else { &mount["Source"] };
        json!({ "type": mount["Type"], "source": source, "target": mount["Destination"], "mode": if mount["RW"] == true { "rw" } else { "ro" } })
    };
    // Those made with `--tmpfs` are not among the mounts.
    let in_memory = container.at("/HostConfig/Tmpfs").as_object().into_iter().flatten();
    let in_memory = in_memory.map(|(target, _)| json!({ "type": "tmpfs", "source": null, "target": target }));
    container.list("/Mounts").iter().map(describe).chain(in_memory).collect()
}

/// Without the bookkeeping of Compose and of image builders.
fn own_labels(container: &Container) -> Map<String, Value> {
    const BOOKKEEPING: [&str; 4] =
        ["com.docker.compose.", "org.opencontainers.", "org.label-schema.", "desktop.docker.io/"];
    let labels = container.at("/Config/Labels").as_object().into_iter().flatten();
    let is_own = |name: &str| {
        name == "org.opencontainers.image.version" || !BOOKKEEPING.iter().any(|prefix| name.starts_with(prefix))
    };
    labels.filter(|(name, _)| is_own(name)).map(|(name, value)| (name.clone(), value.clone())).collect()
}
