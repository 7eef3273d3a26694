use super::{logs, messages};
use crate::support::lab::{IDLE, unique};
use crate::support::*;

const SECRET: &str = "plum-Otter-4471";
const WITH_SECRET: &str = "--env=DB_PASSWORD=plum-Otter-4471";

#[track_caller]
fn has_no_fragment(reply: Reply) -> Reply {
    ["plum", "Otter", "-4471 "].into_iter().fold(reply.ok(), Reply::lacks)
}

#[test]
fn a_value_is_masked_in_a_log_a_label_and_a_health_check() {
    for engine in Engine::BOTH {
        let label = format!("--label=remark=uses {SECRET}");
        let check = "--health-cmd=echo saw $DB_PASSWORD; false";
        let options = [WITH_SECRET, &label, check, "--health-interval=1s", "--health-retries=1"];
        let container = engine.run(&options, &format!("echo tried $DB_PASSWORD; {IDLE}"));
        eventually("a failed check", || container.field("State.Health.Status") == "unhealthy");
        // Each call is a new process, which has learned nothing from the others.
        let (user, name) = (User::on(engine), format!("name={}", container.name));
        let call = |tool, argument| has_no_fragment(user.run(&["call", tool, &name, argument]));
        let summary = call("inspect_container", "section=");
        let mask = summary.field("remark").strip_prefix("uses ").unwrap().to_owned();
        summary.has(&format!("DB_PASSWORD={mask}")).has(&format!("saw {mask}"));
        call("get_logs", "raw=true").has(&format!("tried {mask}"));
        for section in ["section=all", "section=health", "section=Config.Labels.remark"] {
            call("inspect_container", section).has(&mask);
        }
        call("get_logs", "grep=plum-Ott").has("No line matches");
        call("list_containers", &label[2..]).has("none");
    }
}

#[test]
fn base64_is_masked_at_each_alignment() {
    let script = "for user in u us usr; do echo sent $(printf $user:$DB_PASSWORD | base64); done";
    for engine in Engine::BOTH {
        let ((_user, mut server), container) = (engine.served(), engine.finished(&[WITH_SECRET], script));
        let reply = logs(&mut server, &container.name, json!({"raw": true})).ok();
        assert_eq!(reply.text.matches("<secret:").count(), 3, "{}", reply.text);
        for line in container.docker("logs").lines() {
            reply.clone().lacks(&line[13..21]);
        }
    }
}

#[test]
fn a_value_split_between_messages_leaves_no_fragment() {
    // The Engine splits a line after 16,384 bytes.
    let script = "printf '%16376s%s end\\n' '' $DB_PASSWORD | tr ' ' .";
    for engine in Engine::BOTH {
        let (_user, mut server) = engine.served();
        for option in ["--log-driver=json-file", "--log-driver=local", "--tty"] {
            let container = engine.finished(&[WITH_SECRET, option], script);
            let mut ask = |arguments| has_no_fragment(logs(&mut server, &container.name, arguments));
            ask(json!({"tail": 1})).has("<secret:").has(">.end");
            ask(json!({"grep": "plum|4471\\.end"})).has("No line matches");
        }
    }
}

#[test]
fn a_cut_leaves_no_fragment() {
    let script = "for pad in $(seq 40); do printf %${pad}s | tr ' ' .; yes $DB_PASSWORD | head -900 | xargs; done";
    for engine in Engine::BOTH {
        let ((_user, mut server), container) = (engine.served(), engine.finished(&[WITH_SECRET], script));
        for arguments in [json!({}), json!({"raw": true}), json!({"raw": true, "tail": 1})] {
            let reply = has_no_fragment(logs(&mut server, &container.name, arguments));
            assert!(reply.has("<secret:").text.len() <= 10_000);
        }
    }
}

#[test]
fn only_the_secret_part_is_masked() {
    let secrets = [
        ("redis://:", "pear%40tree99", "@cache:6379"),
        ("redis-server --requirepass ", "pear@tree99", " --port 6379"),
        ("{\"token\":\"", "pear@tree99", "\"}"),
        ("POSTGRES_PASSWORD=", "postgres", ""),
    ];
    let settings = ["PASSWORD_FILE=/run/secrets/db", "MAX_TOKENS=4096", "AUTH_ENABLED=true"];
    let harmless = [&settings[..], &["image: postgres:17", "user: www-data"]].concat();
    let lines = secrets.map(|(before, secret, after)| [before, secret, after].concat());
    let script = format!("echo '{}\n{}'", lines.join("\n"), harmless.join("\n"));
    let options: Vec<&str> =
        settings.iter().chain([&"POSTGRES_PASSWORD=postgres"]).flat_map(|&one| ["--env", one]).collect();
    for engine in Engine::BOTH {
        let ((_user, mut server), container) = (engine.served(), engine.finished(&options, &script));
        let reply = logs(&mut server, &container.name, json!({"raw": true})).ok().lacks("pear");
        let shown = messages(&reply);
        for ((before, _, after), line) in secrets.iter().zip(&shown) {
            assert!(line.starts_with(&format!("{before}<secret:")), "{line}");
            assert!(line.ends_with(&format!(">{after}")), "{line}");
        }
        assert_eq!(shown[secrets.len()..], harmless);
        let summary = server.call("inspect_container", json!({"name": container.name}));
        settings.into_iter().fold(summary.lacks("pear").lacks("PASSWORD=postgres"), Reply::has);
    }
}

#[test]
fn a_value_that_is_only_in_the_env_file_is_masked_also_after_it_changes() {
    let (user, mut server) = Engine::Local.served();
    let app = Container { engine: Engine::Local, name: unique("app") };
    let service = json!({
        "image": "lab/busybox", "container_name": app.name, "network_mode": "none",
        "volumes": [".:/stack:ro"], "command": ["cut", "-d=", "-f2", "/stack/.env"],
    });
    let file = user.write("stack/compose.yaml", json!({"services": {"app": service}}).to_string());
    let stack = unique("stack");
    for (count, value) in [(1, SECRET), (2, "fig-Walrus-9032")] {
        user.write("stack/.env", format!("API_TOKEN={value}\n"));
        Engine::Local.docker(&["compose", "-p", &stack, "-f", file.to_str().unwrap(), "up", "-d"]);
        app.docker("wait");
        let reply = has_no_fragment(logs(&mut server, &stack, json!({"raw": true}))).lacks("Walrus");
        assert_eq!(reply.text.matches("<secret:").count(), count, "{}", reply.text);
    }
}

#[test]
fn one_services_password_is_masked_in_anothers_log() {
    let (user, stack) = (User::new(), unique("shop"));
    let _db = Engine::Local.service(&stack, "db", &[WITH_SECRET], "true");
    let web = Engine::Local.service(&stack, "web", &[], &format!("echo tried {SECRET}"));
    web.docker("wait");
    for (name, service) in [(&stack, "service="), (&stack, "service=web"), (&web.name, "service=")] {
        has_no_fragment(user.run(&["call", "get_logs", &format!("name={name}"), service])).has("tried <secret:");
    }
}

#[test]
fn a_tail_that_starts_inside_a_private_key_shows_none_of_it() {
    let script = "echo -----BEGIN PRIVATE KEY-----; seq 1000 | base64 -w64; echo -----END PRIVATE KEY-----";
    for engine in Engine::BOTH {
        let ((_user, mut server), container) = (engine.served(), engine.finished(&[], script));
        let reply = logs(&mut server, &container.name, json!({"raw": true, "tail": 5})).ok();
        container.docker("logs").lines().filter(|line| line.len() == 64).fold(reply, Reply::lacks);
    }
}
