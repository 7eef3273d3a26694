use super::Rig;
use crate::support::lab::IDLE;
use crate::support::spare::Spare;
use crate::support::*;

fn names(rig: &Rig, kind: &str, format: &str) -> Vec<String> {
    let mut names: Vec<String> =
        rig.engine.docker(&[kind, "ls", "--format", format]).lines().map(str::to_owned).collect();
    names.sort();
    names
}

fn only_the_approved_list_goes(spare: &Spare) {
    let rig = Rig::alone(spare);
    for volume in ["old", "precious", "taken-later"] {
        rig.in_volume(volume, "head -c 2000000 /dev/zero >data");
    }
    rig.site
        .place
        .user
        .write(".config/quaymaster/config.toml", "[protected]\nvolumes = ['precious']\nstacks = ['herd']\n");
    rig.engine.docker(&["volume", "create", "--label=com.docker.stack.namespace=herd", "herd_data"]);
    let serve = |mode| rig.site.place.user.serve(&[mode, "--helper-image=lab/busybox"]);
    serve("--approval=off").call("prune", json!({"what": ["all"]})).ok();
    let mut server = serve("--approval=ask");
    let plan = server.call("prune", json!({"what": ["volumes"], "confirm": true})).previews();
    let plan = plan.has("risk: destructive").has("volume old (1.9MiB)").has("Stays: volume precious");
    rig.in_volume("made-later", "true");
    let _user = rig.engine.created(&["--volume=taken-later:/data"], "true");
    rig.site.place.user.type_at(&["approve", &plan.operation()], "y\n").has("removed 1 of 2").has("taken-later stays");
    assert_eq!(names(&rig, "volume", "{{.Name}}"), ["herd_data", "made-later", "precious", "taken-later"]);
}

#[test]
fn only_the_approved_volumes_go_on_docker() {
    only_the_approved_list_goes(&Spare::docker());
}

#[test]
fn only_the_approved_volumes_go_on_podman() {
    only_the_approved_list_goes(&Spare::podman());
}

#[test]
fn what_is_in_use_or_needed_for_an_undo_stays() {
    let spare = Spare::docker();
    let mut rig = Rig::alone(&spare);
    for image in ["first", "second", "spare"] {
        rig.engine.build(image, image);
    }
    for network in ["idle", "waiting"] {
        rig.engine.docker(&["network", "create", network]);
    }
    let (app, stopped) = (rig.start(&["first"]), rig.engine.created(&["--network=waiting", "--volume=/data"], "true"));
    let update = rig.change("update_container", json!({"name": app, "image": "second"})).succeeded();
    rig.preview("prune", json!({"what": ["images"]})).has("image spare:latest").has("an undo needs it");
    rig.change("prune", json!({"what": ["images", "networks"]})).succeeded();
    assert_eq!(names(&rig, "image", "{{.Repository}}"), ["first", "lab/busybox", "second"]);
    assert_eq!(names(&rig, "network", "{{.Name}}"), ["bridge", "host", "none", "waiting"]);
    rig.change("prune", json!({"what": ["all"]})).succeeded();
    assert_eq!((stopped.state().as_str(), names(&rig, "volume", "{{.Name}}").len()), ("gone", 1));
    rig.undo(&update).succeeded();
    rig.change("prune", json!({"what": ["everything"]})).fails("invalid_argument");
}

#[test]
fn a_large_log_is_found_and_emptied() {
    let spare = Spare::docker();
    let mut rig = Rig::alone(&spare);
    let name = rig.start(&[
        "lab/busybox",
        "sh",
        "-c",
        &format!("yes {} | head -c 12000000; touch /done; {IDLE}", "x".repeat(900)),
    ]);
    eventually("the log", || rig.read("disk_usage", json!({})).text.contains(&format!("the log of {name}\t12")));
    rig.change("prune", json!({"what": ["logs"]})).succeeded();
    assert!(rig.engine.docker(&["logs", &name]).len() < 2000);
    rig.exec(&name, "echo after >/proc/1/fd/1");
    eventually("the next line", || rig.engine.docker(&["logs", &name]).ends_with("after"));
}

crate::on_engines!(disk_usage_names_each_kind + podman);

fn disk_usage_names_each_kind(rig: &mut Rig) {
    assert_eq!(
        rig.read("disk_usage", json!({})).ok().column("kind"),
        ["images", "containers", "volumes", "logs", "build_cache"]
    );
}
