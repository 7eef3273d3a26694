use crate::support::lab::IDLE;
use crate::support::site::free_port;
use crate::support::*;

fn act(server: &mut Server, container: &Container, action: &str) -> Reply {
    server.call("container_action", json!({"name": container.name, "action": action}))
}

#[test]
fn each_action_reaches_its_state() {
    for engine in Engine::BOTH {
        let ((_user, mut server), container) = (engine.served(), engine.created(&["--network=none"], IDLE));
        for (action, state) in [
            ("start", "running"),
            ("pause", "paused"),
            ("unpause", "running"),
            ("restart", "running"),
            ("stop", "exited"),
            ("restart", "running"),
            ("kill", "exited"),
            ("start", "running"),
            ("remove", "gone"),
        ] {
            let before = container.started_at();
            act(&mut server, &container, action).succeeded().has(&format!("is {state}"));
            assert_eq!(container.state(), state, "{action} on {engine:?}");
            assert!(action != "restart" || container.started_at() != before);
        }
    }
}

#[test]
fn a_paused_container_can_be_stopped_restarted_killed_and_removed() {
    for engine in Engine::BOTH {
        let ((_user, mut server), container) = (engine.served(), engine.idle());
        for (action, state) in [("stop", "exited"), ("restart", "running"), ("kill", "exited"), ("remove", "gone")] {
            container.docker("start");
            container.docker("pause");
            act(&mut server, &container, action).succeeded();
            assert_eq!(container.state(), state, "{action} on {engine:?}");
        }
    }
}

#[test]
fn an_action_that_does_not_fit_the_state_says_so() {
    for engine in Engine::BOTH {
        let ((_user, mut server), container) = (engine.served(), engine.idle());
        act(&mut server, &container, "start").ok().has("Nothing to do");
        container.docker("pause");
        act(&mut server, &container, "start").fails("conflict").has("unpause");
        container.docker("unpause");
        container.docker("kill");
        container.docker("wait");
        act(&mut server, &container, "stop").ok().has("Nothing to do");
        act(&mut server, &container, "pause").fails("conflict").has("start");
    }
}

#[test]
fn a_signal_reaches_the_program() {
    for engine in Engine::BOTH {
        let (_user, mut server) = engine.served();
        let container = engine.run(&[], &format!("trap 'echo reloaded' HUP; echo start; {IDLE}"));
        eventually("the trap", || container.starts() == 1);
        let mut send = |action: &str, signal: &str| {
            let call = json!({"name": container.name, "action": action, "signal": signal});
            server.call("container_action", call)
        };
        send("kill", "sighup").succeeded();
        eventually("the reload", || container.docker("logs").contains("reloaded"));
        send("stop", "HUP").fails("invalid_argument");
        send("kill", "HUP&t=1").fails("invalid_argument");
        send("kill", "NOPE").fails("invalid_argument").has("changed: no");
        assert_eq!(container.state(), "running");
    }
}

#[test]
fn a_start_that_does_not_last_is_a_failure() {
    for engine in Engine::BOTH {
        let (_user, mut server) = engine.served();
        let failing = engine.created(&["--network=none"], "exit 3");
        act(&mut server, &failing, "start").fails("container_exited").has("code 3").has("get_logs");
        let job = engine.created(&["--network=none"], "true");
        act(&mut server, &job, "start").succeeded().has("code 0");
        let absent = engine.created(&["--entrypoint=/absent"], "");
        act(&mut server, &absent, "start").fails("docker_error").has("/absent").has("changed: no");
    }
}

#[test]
fn a_restart_that_stops_but_cannot_start_does_not_claim_that_nothing_changed() {
    for engine in Engine::BOTH {
        let (_user, mut server) = engine.served();
        let container = engine.run(&[], &format!("rm /bin/sh; echo start; {IDLE}"));
        eventually("the damage", || container.starts() == 1);
        act(&mut server, &container, "restart").fails("docker_error").lacks("changed: no");
        assert_eq!(container.state(), "exited");
    }
}

#[test]
fn a_port_conflict_names_the_holder() {
    for engine in Engine::BOTH {
        let (_user, mut server) = engine.served();
        let port = free_port();
        let publishing = |protocol: &str| format!("--publish=127.0.0.1:{port}:53/{protocol}");
        let [tcp, udp] = ["tcp", "udp"].map(|protocol| engine.run(&[&publishing(protocol)], IDLE));
        for (protocol, holder, other) in [("tcp", &tcp, &udp), ("udp", &udp, &tcp)] {
            let second = engine.created(&[&publishing(protocol)], IDLE);
            let reply = act(&mut server, &second, "start").fails("port_in_use").has("changed: no");
            reply.has(&holder.name).lacks(&other.name);
        }
    }
}
