use crate::support::lab::{IDLE, unique};
use crate::support::*;

#[test]
fn stats_put_the_busy_first_and_name_the_stopped() {
    for engine in Engine::BOTH {
        let ((_user, mut server), stack) = (engine.served(), unique("load"));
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
        server.call("get_stats", json!({})).ok().has(&busy.name).lacks("not_running");
        server.call("get_stats", json!({"name": stopped.name})).ok().has("none").has(&stopped.name);
    }
}
