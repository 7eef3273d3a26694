use quaymaster_model::docker::differences;

use super::Rig;
use crate::on_engines;
use crate::support::lab::IDLE;
use crate::support::site::{QUICKLY, free_port};
use crate::support::stand_in::{Response, StandIn};
use crate::support::*;

on_engines!(
    only_what_was_asked_differs,
    the_new_images_defaults_replace_the_old_ones + podman,
    a_failed_update_puts_the_same_container_back + podman,
    dependants_on_its_network_follow_and_can_be_updated,
    a_new_image_on_stored_data_stays_unless_there_is_a_backup,
    a_stack_with_a_backup_rolls_back_its_data,
    a_rollback_after_a_crash_keeps_what_was_written_since,
    what_would_be_lost_or_ignored_is_said,
);

/// All but what makes it this very container.
fn settings(rig: &Rig, name: &str) -> Value {
    let whole = rig.inspect("container", name);
    let id = &whole["Id"].as_str().unwrap()[..12];
    let networks = whole["NetworkSettings"]["Networks"].as_object().unwrap().iter();
    let networks: Value =
        networks.map(|(name, it)| (name.clone(), json!([it["Aliases"], it["IPAMConfig"]["IPv4Address"]]))).collect();
    let mounts = whole["Mounts"].as_array().unwrap().iter();
    let mounts: Value =
        mounts.map(|it| (it["Destination"].as_str().unwrap().to_owned(), json!([it["Source"], it["RW"]]))).collect();
    let mut all = json!({"Config": whole["Config"], "HostConfig": whole["HostConfig"], "Networks": networks, "Mounts": mounts, "Image": whole["Image"]});
    // An anonymous volume has to be named to be kept. `Mounts` shows that it is the same one.
    all["HostConfig"]["Mounts"].take();
    serde_json::from_str(&all.to_string().replace(id, "ID")).unwrap()
}

fn only_what_was_asked_differs(rig: &mut Rig) {
    let (front, back, volume) = (rig.name("network"), rig.name("network"), rig.name("volume"));
    let subnet = format!("10.77.{}", std::process::id() % 250);
    rig.engine.docker(&["network", "create", &format!("--subnet={subnet}.0/24"), &front]);
    rig.engine.docker(&["network", "create", &back]);
    let options = format!(
        "--network={front} --network-alias=db --ip={subnet}.9 -v /anonymous -v {volume}:/data -v /etc/hostname:/name:ro --tmpfs=/scratch:size=1m \
         -e A=1 -e B=2 -l a=b -p 127.0.0.1:{}:80 --expose=90 --memory=64m --cpus=0.5 --pids-limit=99 --restart=unless-stopped --cap-add=NET_ADMIN \
         --cap-drop=MKNOD --add-host=nas:10.0.0.5 --dns=10.0.0.53 --ulimit=nofile=512:1024 --sysctl=net.core.somaxconn=99 --group-add=44 --shm-size=9m \
         --log-opt=max-size=1m --security-opt=no-new-privileges --workdir=/tmp --stop-timeout=3 --health-cmd=true --health-interval=300ms -t",
        free_port()
    );
    let name = rig.start(&[options.split_whitespace().collect(), vec!["lab/busybox", "sh", "-c", IDLE]].concat());
    rig.engine.docker(&["network", "connect", "--alias=store", &back, &name]);
    rig.exec(&name, "echo kept >/anonymous/file");
    let (before, id) = (settings(rig, &name), rig.inspect("container", &name)["Id"].take());

    let arguments = json!({"name": name, "env": ["B=3"]});
    rig.preview("update_container", arguments.clone()).has("but for: Env loses B=2; Env gets B=3\n");
    let update = rig.change("update_container", arguments).succeeded();
    assert_ne!(rig.inspect("container", &name)["Id"], id);
    assert_eq!(differences(&before, &settings(rig, &name)), ["Config.Env loses B=2", "Config.Env gets B=3"]);
    assert_eq!(rig.exec(&name, "cat /anonymous/file"), "kept");
    assert!(!rig.has("container", id.as_str().unwrap()));

    rig.undo(&update).succeeded();
    assert_eq!(differences(&before, &settings(rig, &name)), ["nothing"]);
}

/// An image that has `V` set, and runs the script before it idles.
fn image(rig: &mut Rig, version: u8, script: &str) -> String {
    let (name, maker) = (rig.name("image"), rig.engine.created(&[], "true"));
    let command = format!("--change=CMD {}", json!(["sh", "-c", format!("{script}; {IDLE}")]));
    rig.engine.docker(&["commit", &format!("--change=ENV V={version}"), &command, &maker.name, &name]);
    name
}

fn the_new_images_defaults_replace_the_old_ones(rig: &mut Rig) {
    let (old, new) = (image(rig, 1, "echo one >/ran"), image(rig, 2, "echo two >/ran"));
    let name = rig.start(&["-e", "U=x", &old]);
    let update = rig.change("update_container", json!({"name": name, "image": new})).succeeded();
    assert_eq!(rig.exec(&name, "echo $V $U $(cat /ran)"), "2 x two");
    rig.undo(&update).succeeded();
    assert_eq!(rig.exec(&name, "echo $V $U $(cat /ran)"), "1 x one");
}

fn a_failed_update_puts_the_same_container_back(rig: &mut Rig) {
    let (good, bad) = (image(rig, 1, "true"), image(rig, 2, "echo ERROR broken; exit 1"));
    let name = rig.start(&[&good]);
    let id = rig.inspect("container", &name)["Id"].take();
    for (mut arguments, cause) in [
        (json!({"image": bad}), "ERROR broken"),
        (json!({"entrypoint": "/absent"}), "/absent"),
        (json!({"image": "127.0.0.1:1/absent:1"}), "127.0.0.1:1"),
    ] {
        arguments["name"] = json!(name);
        let reply = rig.change("update_container", arguments).has(cause);
        assert!(reply.failed, "{}", reply.text);
        let now = rig.inspect("container", &name);
        assert_eq!((&now["Id"], &now["State"]["Running"]), (&id, &json!(true)), "{}", reply.text);
    }
    assert_eq!(rig.engine.docker(&["ps", "--all", "--quiet", &format!("--filter=name={name}")]).lines().count(), 1);
}

fn dependants_on_its_network_follow_and_can_be_updated(rig: &mut Rig) {
    let gateway = rig.start(&["lab/busybox", "sh", "-c", IDLE]);
    let app = rig.start(&[&format!("--network=container:{gateway}"), "lab/busybox", "sh", "-c", IDLE]);
    for name in [&gateway, &app] {
        rig.change("update_container", json!({"name": name, "env": ["A=1"]})).succeeded();
        assert_eq!(rig.exec(&app, "readlink /proc/self/ns/net"), rig.exec(&gateway, "readlink /proc/self/ns/net"));
    }
    let owned = rig.engine.service("shop", "web", &[], IDLE);
    rig.change("update_container", json!({"name": owned.name, "env": ["A=1"]})).fails("conflict").has("stack shop");
}

const MIGRATE_AND_FAIL: &str = "echo migrated >/data/db; exit 1";

fn a_new_image_on_stored_data_stays_unless_there_is_a_backup(rig: &mut Rig) {
    let (good, bad, volume) = (image(rig, 1, "true"), image(rig, 2, MIGRATE_AND_FAIL), rig.name("volume"));
    rig.in_volume(&volume, "echo old >db");
    let name = rig.start(&["-v", &format!("{volume}:/data"), &good]);
    assert!(
        rig.change("update_container", json!({"name": name, "image": bad, "backup": true})).has("Rolled back").failed
    );
    assert_eq!(rig.exec(&name, "echo $V $(cat /data/db)"), "1 old");

    let kept = rig.change("update_container", json!({"name": name, "image": bad})).has("may have migrated");
    assert_eq!(rig.inspect("container", &name)["Config"]["Image"], bad);
    rig.preview("undo_operation", json!({"id": kept.operation()})).has("risk: destructive");
    rig.undo(&kept).succeeded();
    assert_eq!(rig.exec(&name, "echo $V $(cat /data/db)"), "1 migrated");
}

fn a_stack_with_a_backup_rolls_back_its_data(rig: &mut Rig) {
    let (good, bad) = (image(rig, 1, "true"), image(rig, 2, MIGRATE_AND_FAIL));
    let compose = |image: &str| {
        format!(
            "services:\n  db: {{image: {image}, volumes: ['data:/data'], healthcheck: {{test: 'true', {QUICKLY}}}}}\nvolumes: {{data: {{}}}}\n"
        )
    };
    rig.site.up(&compose(&good));
    rig.site.exec("db", "echo old >/data/db");
    let name = rig.site.name.clone();
    rig.change("update_stack_files", json!({"name": name, "compose": compose(&bad)})).succeeded();
    assert!(
        rig.change("stack_action", json!({"name": name, "action": "deploy", "backup": true})).has("Rolled back").failed
    );
    assert_eq!(rig.site.exec("db", "echo $V $(cat /data/db)"), "1 old");
}

fn a_rollback_after_a_crash_keeps_what_was_written_since(rig: &mut Rig) {
    let [data, media] = ["data", "media"].map(|kind| format!("{}-{}-{kind}", rig.site.name, "long".repeat(12)));
    let name =
        rig.start(&["-v", &format!("{data}:/data"), "-v", &format!("{media}:/media"), "lab/busybox", "sh", "-c", IDLE]);
    rig.exec(&name, "touch /data/db /media/photo");
    let arguments =
        json!({"name": name, "env": ["NEW=1"], "health_command": "false", "backup": true, "wait_seconds": 0});
    let id = rig.read("update_container", arguments).operation();
    eventually("the new one", || {
        rig.engine.try_docker(&["exec", &name, "sh", "-c", "[ $NEW ] && touch /data/since"]).is_ok()
    });
    rig.server.kill();
    rig.engine.docker(&["stop", &name]);
    rig.site.serve().call("get_operation", json!({"id": id, "wait_seconds": 100})).has("Rolled back").has("-later.tar");
    assert_eq!(rig.exec(&name, "echo /data/* /media/*"), "/data/db /media/photo");
    assert!(rig.site.place.sh("tar -tf .backups/*-data-*-later.tar").contains("since"));
    rig.engine.docker(&["rm", "--force", &name]);
    rig.engine.docker(&["volume", "rm", &data, &media]);
}

fn what_would_be_lost_or_ignored_is_said(rig: &mut Rig) {
    let name = rig.start(&["lab/busybox", "sh", "-c", IDLE]);
    rig.preview("update_container", json!({"name": name, "backup": true}))
        .has("risk: ordinary")
        .has("no volume to back up");
    rig.exec(&name, "head -c 900000 /dev/zero >/app.sqlite");
    rig.preview("update_container", json!({"name": name})).has("risk: destructive").has("outside its volumes");
    rig.change("update_container", json!({"name": name, "remove_env": ["NOPE"]})).fails("invalid_argument");
    let powerful = rig.engine.created(&["--privileged"], "true");
    rig.preview("update_container", json!({"name": powerful.name, "privileged": false})).has("Privileged=false");
    rig.preview("update_container", json!({"name": powerful.name})).lacks("Privileged");
}

#[test]
fn swappiness_is_not_carried_over_under_cgroup_v2() {
    let host = json!({"MemorySwappiness": 0, "Memory": 1 << 26});
    let app = json!({"Id": "f00d".repeat(16), "Name": "/app", "Image": "sha256:1", "State": {"Status": "exited"}, "Config": {"Image": "app"}, "HostConfig": host});
    let engine = StandIn::new(move |path| match path {
        "/info" => Some(Response::Json(json!({"ID": "podman", "CgroupVersion": "2"}))),
        "/containers/create" => Some(Response::Json(json!({"Id": "beef".repeat(16)}))),
        "/containers/json" => None,
        _ if path.starts_with("/images/") => Some(Response::Json(json!({"Id": "sha256:1"}))),
        _ => path.starts_with("/containers/").then(|| Response::Json(app.clone())),
    });
    engine
        .user()
        .serve(&["--approval=off"])
        .call("update_container", json!({"name": "app", "env": ["A=1"]}))
        .succeeded();
    assert_eq!((engine.count(r#""Memory":67108864"#), engine.count(r#""MemorySwappiness":0"#)), (1, 0));
}
