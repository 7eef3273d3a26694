use crate::support::lab::IDLE;
use crate::support::*;

#[test]
fn the_summary_has_what_was_set_and_nothing_else() {
    for engine in Engine::BOTH {
        let (_user, mut server) = engine.served();
        let options = "--env=MODE=blue --label=tier=back --memory=64m --cpus=0.5 --user=nobody \
            --workdir=/tmp --restart=unless-stopped --volume=/data --tmpfs=/scratch --read-only \
            --health-interval=1s --health-retries=1 --health-cmd=/absent";
        let full = engine.run(&options.split_whitespace().collect::<Vec<_>>(), IDLE);
        eventually("a failed check", || full.field("State.Health.Status") == "unhealthy");
        let summary = server.call("inspect_container", json!({"name": full.name})).ok();
        for (field, value) in [
            ("id", &full.field("Id")[..12]),
            ("image", "lab/busybox"),
            ("state", "running"),
            ("health", "unhealthy"),
            ("user", "nobody"),
            ("workdir", "/tmp"),
            ("restart", "unless-stopped"),
            ("cpu_limit", "0.5"),
            ("read_only", "true"),
            ("tier", "back"),
        ] {
            assert_eq!(summary.field(field), value, "on {engine:?}");
        }
        assert!(summary.field("memory_limit").starts_with("64"));
        let address = full.field("NetworkSettings.IPAddress");
        summary.has("MODE=blue").has("/data\trw").has("/scratch").has("/absent").has(&address);

        let plain = engine.finished(&[], "exit 4");
        let summary = server.call("inspect_container", json!({"name": plain.name})).ok();
        let summary = summary.has("last_exit: 4").has("command: sh -c 'exit 4'");
        assert!(summary.lacks("limit").lacks("health").lacks("restart").text.len() < 400);
    }
}

#[test]
fn any_section_comes_as_json() {
    for engine in Engine::BOTH {
        let (_user, mut server) = engine.served();
        let container = engine.finished(&["--env=MODE=blue", "--label=a.b/c=d"], "true");
        let mut ask =
            |section: &str| server.call("inspect_container", json!({"name": container.name, "section": section}));
        for (section, pointer, wanted) in [
            ("all", "/State/Status", json!("exited")),
            ("env", "/0", json!("MODE=blue")),
            ("labels", "", json!({"a.b/c": "d"})),
            ("health", "", Value::Null),
            ("HostConfig.LogConfig", "/Type", json!("json-file")),
            ("host_config.log_config.type", "", json!("json-file")),
            (".Config.Cmd.0", "", json!("sh")),
            ("Config.Labels.a.b/c", "", json!("d")),
        ] {
            let json: Value = serde_json::from_str(&ask(section).ok().text).unwrap();
            assert_eq!(json.pointer(pointer), Some(&wanted), "{section}");
        }
        ask("HostConfig.LogConfg").fails("not_found").has("`LogConfig`");
        ask("Config.Cmd.9").fails("not_found").lacks("There are: .");
    }
}
