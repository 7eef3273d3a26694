use crate::support::lab::{IDLE, unique};
use crate::support::places::ssh_user;
use crate::support::*;

fn with_shell() -> [(Engine, User); 2] {
    [(Engine::Local, User::new()), (Engine::Modern, ssh_user("ops", "QM_LAB_MODERN"))]
}

fn without_shell(engine: Engine) -> User {
    User::new().with("QUAYMASTER_HOST", &format!("engine={}", engine.address()))
}

#[test]
fn the_cgroups_say_what_the_engine_says() {
    for (engine, user) in with_shell() {
        let fill = format!("head -c 31457280 /dev/zero >/dev/shm/held; echo full; {IDLE}");
        let (own, shared) = (engine.run(&["--memory=64m"], &fill), engine.run(&["--network=host"], IDLE));
        let engine_user = without_shell(engine);
        let mut servers = [user.serve(&[]), engine_user.serve(&[])];
        eventually("its memory to fill", || own.docker("logs") == "full");
        for server in &mut servers {
            let stats = server.call("get_stats", json!({"name": own.name})).ok().has("net_in").has("net_out");
            let memory: f64 = stats.cell(&own.name, "memory").trim_end_matches("MiB").parse().unwrap();
            assert!((30.0..45.0).contains(&memory), "{}", stats.text);
            // Another test may have a shell open in every container of this engine.
            eventually("the same count of processes", || {
                let counted = (own.docker("top").lines().count() - 1).to_string();
                server.call("get_stats", json!({"name": own.name})).cell(&own.name, "processes") == counted
            });
            server.call("get_stats", json!({"name": shared.name})).ok().has(&shared.name).lacks("net_in");
        }
    }
}

#[test]
fn stats_put_the_busy_first_and_name_the_stopped() {
    for (engine, user) in with_shell().into_iter().chain(Engine::BOTH.map(|engine| (engine, without_shell(engine)))) {
        let (mut server, stack) = (user.serve(&[]), unique("load"));
        let idle = engine.service(&stack, "idle", &[], IDLE);
        let stopped = engine.service(&stack, "job", &[], "true");
        let busy = engine.service(&stack, "busy", &["--memory=64m", "--cpus=0.3"], "while :; do :; done");
        stopped.docker("wait");
        // A loaded machine may give it no time between two readings.
        eventually("a reading of the busy one", || {
            let stats = server.call("get_stats", json!({"name": stack})).ok();
            assert!(stats.cell(&busy.name, "limit").starts_with("64"), "{}", stats.text);
            assert_eq!(stats.cell(&idle.name, "limit"), "-");
            assert_eq!(stats.field("not_running"), stopped.name);
            let cpu: f64 = stats.cell(&busy.name, "cpu").trim_end_matches('%').parse().unwrap();
            cpu > 2.0 && stats.column("name") == [&busy.name, &idle.name]
        });
        for all in [json!({}), json!({"name": ""})] {
            server.call("get_stats", all).ok().has(&busy.name).lacks("not_running");
        }
        server.call("get_stats", json!({"name": stopped.name})).ok().has("none").has(&stopped.name);
    }
}
