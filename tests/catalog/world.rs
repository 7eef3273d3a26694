//! A small world with secrets planted in it, and calls of every tool that aim at it.

use super::examples;
use crate::support::lab::{self, IDLE, unique};
use crate::support::spare::Spare;
use crate::support::systemd::Systemd;
use crate::support::*;

pub const IN_ENVIRONMENT: &str = "plum-Otter-4471";
pub const IN_ENV_FILE: &str = "fig-Walrus-9032";
pub const IN_ARGUMENTS: &str = "pear@tree99";
pub const IN_OWN_SETTINGS: &str = "lime-Badger-5517";
pub const SECRETS: [&str; 4] = [IN_ENVIRONMENT, IN_ENV_FILE, IN_ARGUMENTS, IN_OWN_SETTINGS];

/// Where the tools that act on a whole host are aimed.
pub const SYSTEM_HOST: &str = "system";

pub struct World {
    pub user: User,
    stack: String,
    /// A stack that has files, and fails at once if it is deployed.
    on_disk: String,
    running: Container,
    stopped: Container,
    /// No call names it, so the secrets are still in use after the others are removed.
    _bystander: Container,
    operations: Vec<String>,
    /// A command that waits for input, and copies it to a file.
    process: String,
    _systemd: Systemd,
    spare: Spare,
}

impl World {
    pub fn new() -> Self {
        // Its own, since every tool is called, and some of them prune.
        let spare = Spare::manager();
        let engine = spare.engine();
        let user = User::on(engine)
            .with("QUAYMASTER_TOOLSETS", "all")
            .with("QUAYMASTER_LOG_LEVEL", "trace")
            .with("QUAYMASTER_STACKS_DIR", "~/stacks")
            .with("QUAYMASTER_HELPER_IMAGE", "lab/busybox")
            .with("BACKUP_PASSWORD", IN_OWN_SETTINGS);
        let hosts = format!("local=local,{SYSTEM_HOST}=ssh://ops@{}", lab::variable("QM_LAB_SYSTEMD"));
        let user = user
            .with("QUAYMASTER_HOST", &hosts)
            .with("SERVER_MCP_SSH_KEY", &lab::path("ssh/id_ed25519").display().to_string());
        let stack = unique("world");
        let folder = user.write("stack/.env", format!("API_TOKEN={IN_ENV_FILE}\n")).parent().unwrap().to_owned();
        let all = SECRETS.join(" ");
        let on_disk = unique("files");
        engine.docker(&["tag", "lab/busybox", &format!("{}/world:1.0", registry::REGISTRY)]);
        let settings =
            "image: '127.0.0.1:5000/world:1.0', env_file: .env, network_mode: none, command: [sh, -c, 'env; exit 1']";
        user.write(&format!("stacks/{on_disk}/compose.yaml"), format!("services:\n  app: {{{settings}}}\n"));
        user.write(&format!("stacks/{on_disk}/.env"), format!("API_TOKEN={IN_ENV_FILE}\n"));
        let member = |service: &str| {
            let options = [
                format!("--label=com.docker.compose.project={stack}"),
                format!("--label=com.docker.compose.service={service}"),
                format!("--label=com.docker.compose.project.working_dir={}", folder.display()),
                format!("--label=remark=uses {all}"),
                format!("--env=DB_PASSWORD={IN_ENVIRONMENT}"),
                format!("--env=DSN=pg://u:{IN_ENVIRONMENT}@db/x"),
                format!("--health-cmd=echo saw {all}; false"),
                "--health-interval=1s".to_owned(),
            ];
            let script = format!("mkdir /work; echo tried {all} >/work/notes; echo ERROR tried {all}; {IDLE}");
            let command = ["lab/busybox", "sh", "-c", &script, "--requirepass", IN_ARGUMENTS];
            engine.run_image(&options.iter().map(String::as_str).chain(command).collect::<Vec<_>>())
        };
        let (running, stopped) = (member("app"), member("db"));
        eventually("a health check", || running.field("State.Health.Log") != "[]");

        examples::furnish(engine, &user, &all);

        // Made from the shell, so that to an MCP client they are somebody else's.
        let name = format!("name={}", stopped.name);
        let done = user.run(&["call", "container_action", "host=local", &name, "action=stop", "--yes"]).operation();
        let pending = user.run(&["call", "container_action", "host=local", &name, "action=start"]).operation();
        let inside = format!("container={}", running.name);
        let run = |more: &[&str]| user.run(&[&["call", "execute_command", "--yes"], more].concat()).operation();
        let process = run(&["host=local", &inside, "command=cat >/work/typed", "background=true"]);
        run(&[&format!("host={SYSTEM_HOST}"), "command=x=1"]);
        Self {
            user,
            stack,
            on_disk,
            running,
            stopped,
            _bystander: engine.created(
                &[&format!("--env=DB_PASSWORD={IN_ENVIRONMENT}")],
                &format!("server --requirepass {IN_ARGUMENTS}"),
            ),
            operations: vec![done, pending],
            process,
            _systemd: Systemd::shared(),
            spare,
        }
    }

    /// A value that has left its file is known to no later process.
    pub fn replant(&self) {
        let file = self.user.path(&format!("stacks/{}/.env", self.on_disk));
        let _ = std::fs::write(file, format!("API_TOKEN={IN_ENV_FILE}\n"));
    }

    /// All that a tool could change here.
    pub fn snapshot(&self) -> String {
        let engine = self.spare.engine();
        let listed = ["image", "volume", "network", "service"].map(|kind| {
            engine
                .docker(&[kind, "ls", "--quiet"])
                .lines()
                .map(str::to_owned)
                .collect::<std::collections::BTreeSet<_>>()
        });
        let specs = engine.docker(&[
            "inspect",
            "--format={{json .Spec}}",
            "herd_app",
            &engine.docker(&["node", "ls", "--quiet"]),
        ]);
        let describe = |container: &Container| {
            ["Id", "Name", "State.Status", "State.StartedAt"].map(|field| container.field(field))
        };
        let pending = self.user.run(&["call", "get_operation", &format!("id={}", self.operations[1])]);
        let inside = engine.docker(&["exec", &self.running.name, "sh", "-c", "ls -lR /work; cat /work/*"]);
        let listing = self.user.program("ls").args(["-lAR", "--full-time", "stack", "stacks"]).output().unwrap();
        let deployed = engine.docker(&["ps", "--all", "--quiet", &format!("--filter=name={}", self.on_disk)]);
        let files = (listing.stdout, deployed, inside, listed, specs);
        format!("{:?}", (describe(&self.running), describe(&self.stopped), pending.field("state"), files))
    }

    /// The values to try for an argument. None for one that is best left out.
    fn samples(&self, tool: &Value, name: &str, schema: &Value) -> Option<Vec<Value>> {
        let texts = |texts: &[&str]| texts.iter().map(|&text| json!(text)).collect();
        Some(match name {
            "confirm" | "wait_seconds" | "rationale" | "host" | "container" => return None,
            _ if schema["enum"].is_array() => schema["enum"].as_array()?.clone(),
            _ if schema["type"] == "boolean" => vec![json!(true)],
            "name" if tool["name"] == "create_stack" => texts(&["fresh"]),
            "name" if is_for_stacks(tool) => texts(&[&self.on_disk, &self.stack]),
            "name" => texts(&[&self.running.name, &self.stopped.name, &self.stack]),
            "id" => self.operations.iter().map(|id| json!(id)).collect(),
            "section" => texts(&["all", "env", "labels", "health", "Args", "Args.3", "Config.Labels.remark"]),
            "compose" => texts(&[
                "services: {app: {image: '127.0.0.1:5000/world:1.0', network_mode: none, command: 'false'}}",
                "services: {app: {image: lab/busybox, ports: ['x${API_TOKEN}']}}",
            ]),
            "service" => texts(&["app"]),
            "from_vantage" => texts(&["host", &format!("container:{}", self.running.name)]),
            "name_or_url" => texts(&[&self.running.name, "http://127.0.0.1:1/"]),
            "tag" => texts(&["2.0"]),
            "variables" => vec![json!([{"key": "API_TOKEN", "value": "kiwi-Stoat-2208"}])],
            "copy_from" => vec![json!([{"key": "OTHER_TOKEN", "source_key": "API_TOKEN"}])],
            "grep" | "query" => texts(&["tried"]),
            "command" => texts(&["cat /work/notes", "echo \"$DB_PASSWORD\" | tee /work/made"]),
            "args" => texts(&["volume create qm-never"]),
            "process_id" => texts(&[&self.process]),
            "input" | "content" | "new_string" => texts(&["words"]),
            "file_path" | "source" => texts(&["/work/notes"]),
            "path" => texts(&["/work", "/work/notes", "/work/new"]),
            "destination" => texts(&["/work/other"]),
            "old_string" | "pattern" => texts(&["tried", "tried nothing"]),
            "mode" => texts(&["0600"]),
            "unit" => texts(&["systemd-journald.service"]),
            "tool" => texts(&["list_hosts"]),
            _ => return None,
        })
    }

    /// Every mix of the tool's required arguments, alone and with each optional one.
    fn arguments(&self, tool: &Value) -> Vec<Value> {
        let schema = &tool["inputSchema"];
        if let Some(example) = examples::of(tool["name"].as_str().unwrap(), self.spare.engine()) {
            return vec![example];
        }
        let with = |calls: &[Value], name: &str, samples: &[Value]| -> Vec<Value> {
            let extend = |(call, sample): (&Value, &Value)| {
                let mut call = call.clone();
                call[name] = sample.clone();
                call
            };
            calls.iter().flat_map(|call| samples.iter().map(move |sample| (call, sample))).map(extend).collect()
        };
        let required: Vec<&str> =
            schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        let mut aim = json!({});
        let takes = |name: &str| schema["properties"][name].is_object();
        if takes("host") {
            aim["host"] = if takes("as_root") && !takes("container") { SYSTEM_HOST } else { "local" }.into();
        }
        if takes("container") {
            aim["container"] = json!(self.running.name);
        }
        let mut bare = vec![aim];
        for name in &required {
            let samples = self.samples(tool, name, &schema["properties"][name]);
            bare = with(
                &bare,
                name,
                &samples.unwrap_or_else(|| panic!("add samples for `{name}`, which {} needs", tool["name"])),
            );
        }
        let optional =
            schema["properties"].as_object().unwrap().iter().filter(|(name, _)| !required.contains(&name.as_str()));
        // Each of these asks Compose, which takes its time.
        let bases = if is_for_stacks(tool) { &bare[..1] } else { &bare[..] };
        let varied = optional
            .flat_map(|(name, schema)| with(bases, name, &self.samples(tool, name, schema).unwrap_or_default()));
        varied.chain(bare.clone()).collect()
    }

    /// Calls of every tool that the server lists.
    pub fn calls(&self, server: &mut Server) -> Vec<ToolCall> {
        let mut calls = Vec::new();
        for tool in server.tools() {
            let (name, is_read) = (tool["name"].as_str().unwrap(), tool["annotations"]["readOnlyHint"] == true);
            calls.extend(self.arguments(&tool).into_iter().map(|arguments| ToolCall {
                tool: name.to_owned(),
                is_read,
                arguments,
            }));
        }
        let through = |call: &ToolCall| ToolCall {
            tool: "call_change_tool".to_owned(),
            is_read: false,
            arguments: json!({"tool": call.tool, "arguments": call.arguments}),
        };
        let forwarded: Vec<ToolCall> = (calls.chunk_by(|one, next| one.tool == next.tool))
            .filter_map(|of_one_tool| of_one_tool.first().filter(|call| !call.is_read).map(through))
            .collect();
        calls.extend(forwarded);
        calls
    }
}

fn is_for_stacks(tool: &Value) -> bool {
    tool["name"].as_str().is_some_and(|name| {
        ["stack", "compose", "service_action", "set_service"].iter().any(|part| name.contains(part))
    })
}

pub struct ToolCall {
    pub tool: String,
    pub is_read: bool,
    pub arguments: Value,
}
