//! One call of each tool that needs more than a container or a stack, and the things that those calls name.

use super::world::IN_ENVIRONMENT;
use crate::support::lab::IDLE;
use crate::support::*;

/// `secrets` is text that has every planted one in it.
pub fn furnish(engine: Engine, user: &User, secrets: &str) {
    let docker = |line: &str, more: &[&str]| engine.docker(&[&line.split(' ').collect::<Vec<_>>(), more].concat());
    let (variable, label) = (format!("DB_PASSWORD={IN_ENVIRONMENT}"), format!("--label=remark=uses {secrets}"));
    docker("network create idle", &[&label]);
    docker("volume create store", &[&label]);
    docker("run --rm -v store:/v lab/busybox sh -c", &[&format!("echo tried {secrets} >/v/notes")]);
    docker(
        "run -d --name=lone -e",
        &[&variable, &label, "lab/busybox", "sh", "-c", &format!("echo tried {secrets}; {IDLE}")],
    );
    docker("commit --pause=false lone baked", &[]);
    let service =
        "service create -d --no-resolve-image --name=herd_app --label=com.docker.stack.namespace=herd --replicas=0 -e";
    docker(service, &[&variable, "lab/busybox", "sleep", "9000"]);
    docker("service update -d --env-rm=DB_PASSWORD herd_app", &[]);
    user.write("build/Dockerfile", "FROM baked\nRUN env\n");
    user.write("build/old.tar", "");
    user.write(
        "stacks/flock/compose.yaml",
        "version: '3.8'\nservices: {app: {image: baked, deploy: {replicas: 0, endpoint_mode: dnsrr}}}\n",
    );
}

pub fn of(tool: &str, engine: Engine) -> Option<Value> {
    let mut arguments = match tool {
        "run_container" => json!({"image": "baked", "command": "sh -c 'env; exit 1'"}),
        "update_container" => json!({"name": "lone", "command": "sh -c 'env; exit 1'", "remove_env": ["DB_PASSWORD"]}),
        "set_container_limits" => json!({"name": "lone", "memory": "1g"}),
        "rename_container" => json!({"name": "lone", "new_name": "alone"}),
        "wait_for_container" => json!({"name": "lone", "log_line": "tried"}),
        "inspect_image" | "image_history" | "remove_image" => json!({"image": "baked"}),
        "pull_image" | "push_image" | "list_registry_tags" => json!({"image": "127.0.0.1:5000/world:1.0"}),
        "list_registry_repositories" => json!({"registry": registry::REGISTRY}),
        "tag_image" => json!({"image": "baked", "tag": "cooked"}),
        "build_image" => json!({"path": "~/build", "tag": "built"}),
        "save_image" => json!({"image": "baked", "path": "~/build/new.tar"}),
        "load_image" => json!({"path": "~/build/old.tar"}),
        "inspect_volume" | "browse_volume" | "backup_volume" | "remove_volume" => json!({"name": "store"}),
        "read_volume_file" => json!({"name": "store", "path": "notes"}),
        "clone_volume" => json!({"name": "store", "new_name": "twin"}),
        "restore_volume" => json!({"name": "store", "path": "~/build/old.tar"}),
        "create_volume" | "create_network" => json!({"name": "fresh"}),
        "inspect_network" | "remove_network" => json!({"name": "idle"}),
        "connect_network" => json!({"name": "lone", "network": "idle"}),
        "disconnect_network" => json!({"name": "lone", "network": "bridge"}),
        "prune" => json!({"what": ["volumes", "networks"]}),
        "get_service_logs" | "rollback_service" => json!({"name": "herd_app"}),
        "scale_service" => json!({"name": "herd_app", "replicas": 0}),
        "update_service" => json!({"name": "herd_app", "env": ["A=1"]}),
        "set_node_availability" => json!({"node": engine.docker(&["node", "ls", "--quiet"]), "availability": "pause"}),
        "deploy_swarm_stack" => json!({"name": "flock"}),
        "remove_swarm_stack" => json!({"name": "herd"}),
        _ => return None,
    };
    arguments["host"] = "local".into();
    Some(arguments)
}
