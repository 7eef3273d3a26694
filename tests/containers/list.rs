use crate::support::lab::{IDLE, unique};
use crate::support::*;

#[test]
fn each_filter_picks_its_containers() {
    for engine in Engine::BOTH {
        let ((_user, mut server), stack) = (engine.served(), unique("shop"));
        let label = format!("--label=com.docker.compose.project={stack}");
        let sick = engine.run(&[&label, "--health-cmd=false", "--health-interval=1s", "--health-retries=1"], IDLE);
        let paused = engine.run_image(&[&label, "--label=tier=back", "lab/noshell"]);
        let exited = engine.finished(&[&label, "--label=tier=front"], "exit 3");
        let created = engine.created(&[&label], IDLE);
        paused.docker("pause");
        eventually("a failed check", || sick.field("State.Health.Status") == "unhealthy");

        for (mut filter, wanted) in [
            (json!({"state": "all"}), vec![&sick, &paused, &exited, &created]),
            (json!({"state": "running"}), vec![&sick]),
            (json!({"state": "unhealthy"}), vec![&sick]),
            (json!({"state": "paused"}), vec![&paused]),
            (json!({"state": "exited"}), vec![&exited]),
            (json!({"state": "created"}), vec![&created]),
            (json!({"state": "stopped"}), vec![&exited, &created]),
            (json!({"state": "restarting"}), vec![]),
            (json!({"image": "NoShell"}), vec![&paused]),
            (json!({"label": "tier"}), vec![&paused, &exited]),
            (json!({"label": "tier=front"}), vec![&exited]),
            (json!({"name": paused.name.to_uppercase()}), vec![&paused]),
            (json!({"name": created.field("Id")[..10]}), vec![&created]),
        ] {
            filter["stack"] = stack.as_str().into();
            let reply = server.call("list_containers", filter.clone()).ok();
            let mut shown = reply.column("name");
            let mut wanted: Vec<&str> = wanted.iter().map(|one| one.name.as_str()).collect();
            shown.sort_unstable();
            wanted.sort_unstable();
            assert_eq!(shown, wanted, "{filter} on {engine:?}");
        }
        let all = server.call("list_containers", json!({"stack": stack}));
        assert_eq!(all.column("health")[0], "unhealthy", "trouble comes first");
        assert_eq!(all.cell(&exited.name, "last_exit"), "3");
    }
}

#[test]
fn a_near_miss_suggests_the_name() {
    for engine in Engine::BOTH {
        let ((_user, mut server), stack) = (engine.served(), unique("orchard"));
        let container = engine.service(&stack, "app", &[], IDLE);
        let (name, meant) = (container.name.replace("qm", "mq"), format!("`{}`", container.name));
        server.call("list_containers", json!({"name": name})).ok().has("none").has(&meant);
        for tool in ["inspect_container", "get_logs", "get_stats"] {
            server.call(tool, json!({"name": name})).fails("not_found").has(&meant);
        }
        let misspelt = json!({"stack": stack.replace("ch", "hc")});
        server.call("list_containers", misspelt).ok().has(&format!("`{stack}`"));
    }
}

#[test]
fn a_short_word_is_not_taken_for_an_id() {
    for engine in Engine::BOTH {
        let ((_user, mut server), container) = (engine.served(), engine.idle());
        let id = container.field("Id");
        server.call("inspect_container", json!({"name": id[..12]})).ok().has(&container.name);
        // Like `db` or `a1`, these could as well be names.
        for short in [&id[..1], &id[..2], &id[..3]] {
            server.call("inspect_container", json!({"name": short})).fails("not_found");
            server.call("get_logs", json!({"name": short})).fails("not_found");
            let listed = server.call("list_containers", json!({"name": short})).ok();
            assert!(listed.column("name").iter().all(|name| name.contains(short)));
        }
    }
}

#[test]
fn ports_keep_the_address_that_they_are_bound_to() {
    for engine in Engine::BOTH {
        let (_user, mut server) = engine.served();
        let web = engine.run(&["-p", "80", "-p", "127.0.0.1::81/udp", "--expose=5432"], IDLE);
        let published = |port| engine.docker(&["port", &web.name, port]);
        let open = published("80").lines().next().unwrap().replace("0.0.0.0:", "") + ":80";
        let bound = published("81/udp") + ":81/udp";
        for tool in ["list_containers", "inspect_container"] {
            let reply = server.call(tool, json!({"name": web.name})).ok();
            reply.has(&open).has(&bound).has("5432").lacks("0.0.0.0");
        }
        let unstarted = engine.created(&["-p", "192.0.2.7:8082:80"], IDLE);
        let reply = server.call("inspect_container", json!({"name": unstarted.name}));
        assert_eq!(reply.field("ports"), "192.0.2.7:8082:80");
    }
}

#[test]
fn a_crash_loop_shows_its_restarts_and_exit_code_in_either_state() {
    for engine in Engine::BOTH {
        let (_user, mut server) = engine.served();
        for (script, state) in [("exit 7", "restarting"), ("sleep 2; exit 7", "running")] {
            let crashing = engine.run(&["--restart=always", "--network=none"], script);
            let name = crashing.name.as_str();
            eventually("a restart", || crashing.field("RestartCount") != "0");
            eventually("the loop in the list", || {
                let list = server.call("list_containers", json!({"name": name, "state": "restarting"}));
                list.column("state") == [state]
                    && list.cell(name, "last_exit") == "7"
                    && list.cell(name, "restarts") != "-"
            });
            eventually("the loop in the summary", || {
                let summary = server.call("inspect_container", json!({"name": name})).ok();
                let summary = summary.has("\nrestarts: ").lacks("last_exit: 0");
                summary.field("state") == state && summary.text.contains("last_exit: 7")
            });
        }
    }
}
