//! Docker and Compose commands that remove things or hand over the host.

use super::Scan;
use super::words::{Term, after_flags, harms, has, operands, removes, removes_unnamed, value, values};
use crate::shell::verdict::{Danger, Kind, Removed};

const GLOBAL_FLAGS: &str = "-H -c -l --host --context --config --log-level --tlscacert --tlscert --tlskey --url";
const COMPOSE_FLAGS: &str =
    "-f -p --file --project-name --project-directory --env-file --profile --ansi --progress --parallel";
const EXEC_FLAGS: &str = "-e -u -w --env --env-file --user --workdir --index --detach-keys";
/// `run` has far more flags with a value than without.
const RUN_SWITCHES: &[&str] = &[
    "--rm",
    "--detach",
    "--interactive",
    "--tty",
    "--privileged",
    "--init",
    "--read-only",
    "--publish-all",
    "--quiet",
    "--no-deps",
    "--no-TTY",
    "--service-ports",
    "--build",
    "--no-healthcheck",
    "--oom-kill-disable",
    "--remove-orphans",
    "--use-api-socket",
];

impl Scan {
    pub(super) fn docker(&mut self, terms: &[Term]) {
        let Some((first, rest)) = after_flags(terms, GLOBAL_FLAGS).split_first() else { return };
        let (noun, verb, rest) = match (first.text.as_str(), rest.split_first()) {
            ("compose", _) => return self.compose(rest),
            (
                noun @ ("container" | "volume" | "image" | "network" | "system" | "builder" | "buildx" | "stack"
                | "pod"),
                Some((verb, rest)),
            ) => (noun, verb.text.as_str(), rest),
            (verb, _) => ("container", verb, rest),
        };
        let targets = operands(rest, "-t --time --filter");
        let danger = match (noun, verb) {
            ("container", "exec") => return self.command(after_flags(rest, EXEC_FLAGS).get(1..).unwrap_or_default()),
            ("container", "run" | "create") => return self.run(rest),
            _ if has(rest, "", "--help") => None,
            ("container", "rm" | "remove") if has(rest, "a", "--all") => {
                Some(removes_unnamed("removes every container", &[Kind::Container]))
            }
            ("volume", "rm" | "remove") if has(rest, "a", "--all") => {
                Some(removes_unnamed("deletes every volume", &[Kind::Volume]))
            }
            ("container", "rm" | "remove") => removes("removes the container", Kind::Container, &targets),
            ("volume", "rm" | "remove") => removes("deletes the volume", Kind::Volume, &targets),
            ("stack", "rm" | "remove" | "down") => removes("removes the stack", Kind::Stack, &targets),
            ("pod", "rm" | "prune") => Some(removes_unnamed("removes pods", &[Kind::Container])),
            ("container", "prune") => Some(removes_unnamed("removes stopped containers", &[Kind::Container])),
            ("volume", "prune") => Some(removes_unnamed("deletes unused volumes", &[Kind::Volume])),
            ("system", "prune") if !has(rest, "", "--volumes") => {
                Some(removes_unnamed("removes stopped containers and unused images", &[Kind::Container]))
            }
            ("system", "prune" | "reset") => {
                Some(removes_unnamed("removes containers, images and volumes", &[Kind::Container, Kind::Volume]))
            }
            ("image" | "network", "prune") => Some(harms(format!("removes unused {noun}s"))),
            (_, "prune") => Some(harms("deletes the build cache")),
            _ => None,
        };
        self.dangers.extend(danger);
    }

    pub(super) fn compose(&mut self, terms: &[Term]) {
        let Some((verb, rest)) = after_flags(terms, COMPOSE_FLAGS).split_first() else { return };
        let name = value(terms, "-p", "--project-name").filter(|name| name.is_known).map(|name| name.text);
        let (what, kind) = match verb.text.as_str() {
            "exec" => return self.command(after_flags(rest, EXEC_FLAGS).get(1..).unwrap_or_default()),
            "run" => return self.run(rest),
            "down" if has(rest, "v", "--volumes") || has(rest, "", "--volume") => {
                ("removes the stack and deletes its volumes", Kind::Volume)
            }
            "rm" => ("removes the stack's containers", Kind::Container),
            _ => return,
        };
        let removes = vec![Removed { kind: Kind::Stack, name }, Removed { kind, name: None }];
        self.dangers.push(Danger { what: what.into(), removes });
    }

    fn run(&mut self, terms: &[Term]) {
        let mut length = 0;
        while let Some(flag) = terms.get(length).filter(|term| term.is_flag()) {
            let takes_value = match flag.text.strip_prefix("--") {
                Some(name) => !name.contains('=') && !RUN_SWITCHES.contains(&flag.text.as_str()),
                None => flag.text[1..].trim_start_matches(['d', 'i', 't', 'P', 'T', 'q']).len() == 1,
            };
            length += 1 + usize::from(takes_value);
        }
        let (flags, rest) = terms.split_at(length.min(terms.len()));
        if has(flags, "", "--privileged") {
            self.dangers.push(harms("runs a privileged container, which controls the host"));
        }
        let bundled = flags.array_windows().filter(|[flag, _]| flag.is("v", "")).map(|[_, volume]| volume.clone());
        let volumes = values(flags, "-v", "--volume").chain(bundled);
        let mut sources: Vec<String> =
            volumes.filter_map(|volume| Some(volume.text.split_once(':')?.0.into())).collect();
        for mount in values(flags, "--mount", "--mount") {
            let source = |field: &str| Some(field.strip_prefix("source=").or(field.strip_prefix("src="))?.to_owned());
            sources.extend(mount.text.split(',').filter_map(source));
        }
        let holds_socket = |source: &String| {
            source.ends_with("docker.sock")
                || source.ends_with("podman.sock")
                || ["/run", "/var/run"].contains(&source.trim_end_matches('/'))
        };
        if sources.iter().any(holds_socket) || has(flags, "", "--use-api-socket") {
            self.dangers.push(harms("gives a container the Docker socket, which controls the host"));
        }
        if sources.iter().any(|source| source.starts_with('/') && source.bytes().all(|byte| b"/.".contains(&byte))) {
            self.dangers.push(harms("mounts the host's whole file system"));
        }
        let entrypoint = value(flags, "--entrypoint", "--entrypoint");
        self.command(&entrypoint.into_iter().chain(rest.iter().skip(1).cloned()).collect::<Vec<_>>());
    }
}
