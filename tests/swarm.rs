use crate::docker::Rig;
use crate::support::spare::Spare;
use crate::support::*;

fn compose(mode: &str, more: &str) -> String {
    let deploy = "replicas: 2, endpoint_mode: dnsrr, restart_policy: {delay: 500ms}, update_config: {monitor: 2s}";
    let command = "sh -c 'echo mode $$MODE with $$DB_PASS; [ $$MODE != bad ] && exec sleep 9000'";
    format!(
        "version: '3.8'\nservices:\n  web: {{image: lab/busybox, command: \"{command}\", stop_signal: SIGKILL, \
         environment: ['MODE={mode}', 'DB_PASS=${{DB_PASS}}'], deploy: {{{deploy}{more}}}}}\n"
    )
}

fn deploy(rig: &mut Rig, compose: &str) -> Reply {
    rig.site.write("compose.yaml", compose).write(".env", "DB_PASS=plum-Otter-4471\n");
    rig.change("deploy_swarm_stack", json!({"name": rig.site.name}))
}

/// The variable `MODE` of each task that runs on a node.
fn modes(node: &Spare) -> Vec<String> {
    let running = node.engine().docker(&["ps", "--quiet"]);
    running.lines().map(|id| node.engine().docker(&["exec", id, "sh", "-c", "echo $MODE"])).collect()
}

#[test]
fn two_nodes_take_a_stack_a_failed_update_and_a_drain() {
    let manager = Spare::manager();
    let (worker, mut rig) = (manager.worker(), Rig::alone(&manager));
    let (stack, web) = (rig.site.name.clone(), format!("{}_web", rig.site.name));
    deploy(&mut rig, &compose("good", "")).succeeded().has("2/2").lacks("Otter");
    assert_eq!([modes(&manager), modes(&worker)], [["good"], ["good"]]);
    assert_eq!(rig.read("list_nodes", json!({})).ok().cell("worker", "tasks"), "1");
    assert_eq!(rig.read("list_swarm_services", json!({})).ok().cell(&web, "up"), "2/2");
    rig.read("get_service_logs", json!({"name": web})).ok().has("mode good with <secret:");
    rig.read("diagnose", json!({"name": stack})).ok().has("healthy");
    rig.change("stack_action", json!({"name": stack, "action": "deploy"})).fails("conflict").has("Swarm runs");

    deploy(&mut rig, &compose("bad", "")).fails("unhealthy").has("non-zero exit").has("Rolled back").lacks("Otter");
    assert_eq!([modes(&manager), modes(&worker)].concat(), ["good", "good"]);

    let drain = rig.change("set_node_availability", json!({"node": "worker", "availability": "drain"})).succeeded();
    assert_eq!((modes(&manager).len(), modes(&worker).len()), (2, 0));
    rig.undo(&drain).succeeded();
    assert_eq!(rig.read("list_nodes", json!({})).cell("worker", "availability"), "active");
    rig.preview("remove_swarm_stack", json!({"name": stack})).has("risk: destructive");
    rig.change("remove_swarm_stack", json!({"name": stack})).succeeded();
    assert_eq!(rig.engine.docker(&["service", "ls", "--quiet"]), "");
    Rig::alone(&worker).read("list_nodes", json!({})).fails("unsupported");
}

#[test]
fn a_service_is_scaled_updated_and_rolled_back() {
    let manager = Spare::manager();
    let mut rig = Rig::alone(&manager);
    let web = format!("{}_web", rig.site.name);
    deploy(&mut rig, &compose("good", "")).succeeded();
    rig.change("scale_service", json!({"name": web, "replicas": 1})).succeeded();
    rig.change("update_service", json!({"name": web, "env": ["MODE=better"]})).succeeded();
    assert_eq!(modes(&manager), ["better"]);
    rig.change("rollback_service", json!({"name": web})).succeeded();
    assert_eq!(modes(&manager), ["good"]);
    rig.change("update_service", json!({"name": web, "env": ["MODE=bad"]})).fails("unhealthy").has("Rolled back");
    assert_eq!(modes(&manager), ["good"]);
    rig.read("list_tasks", json!({"name": web})).ok().has("non-zero exit (1)");
}

#[test]
fn a_service_that_cannot_be_placed_is_explained_and_bad_files_deploy_nothing() {
    let manager = Spare::manager();
    let mut rig = Rig::alone(&manager);
    let create = "service create --detach --no-resolve-image --name=picky --constraint=node.labels.gpu==yes lab/busybox sleep 9000";
    rig.engine.docker(&create.split(' ').collect::<Vec<_>>());
    eventually("the reason", || rig.read("list_tasks", json!({})).text.contains("no suitable node"));
    for scope in [json!({}), json!({"name": "picky"})] {
        rig.read("diagnose", scope).ok().has("no_suitable_node").has("scheduling constraints");
    }
    deploy(&mut rig, "services: [").fails("compose_yaml");
    deploy(&mut rig, &compose("${UNSET}", "")).fails("env_missing_variable");
    deploy(&mut rig, &compose("good", ", placement: {constraints: [node.labels.gpu==yes]}"))
        .fails("unhealthy")
        .has("no suitable node");
    assert_eq!(rig.engine.docker(&["service", "ls", "--format={{.Name}}"]), "picky");
}
