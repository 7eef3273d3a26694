//! What the file tools refuse to touch.

use crate::support::lab::{IDLE, unique};
use crate::support::places::{Kind, Place};
use crate::support::{Engine, Server, User, json};

crate::in_every_place!(protected_files_hold_through_links);

fn protected_files_hold_through_links(place: &Place) {
    let server = &mut place.serve();
    place.sh("echo A=1 >.env; ln -s .env alias; echo x >x; mkdir .kube keys; echo k >.kube/config; ln -s .kube k; touch keys/a");
    let at = |path| place.path(path);
    for (tool, arguments) in [
        ("file_chmod", json!({"path": at("alias"), "mode": "777"})),
        ("file_delete", json!({"path": at("k/config")})),
        ("file_move", json!({"source": at(".env"), "destination": at("open")})),
        ("file_move", json!({"source": at(".kube"), "destination": at("open")})),
        ("file_move", json!({"source": at("keys"), "destination": at(".ssh")})),
        ("file_copy", json!({"source": at("alias"), "destination": at("open")})),
        ("file_copy", json!({"source": at("x"), "destination": at("alias"), "overwrite": true})),
    ] {
        place.call(server, tool, arguments).fails("protected");
    }
    assert_eq!(place.sh("cat .env .kube/config"), "A=1\nk\n");
}

#[test]
fn file_roots_hold_through_links_and_may_be_links() {
    for place in [Kind::Local, Kind::Ssh].map(Place::new) {
        place.sh("mkdir root; echo o >other.txt; ln -s ../other.txt root/out; ln -s .. root/up; ln -s root alias; echo i >root/in");
        let mut command = place.user.command(&["--approval", "off"]);
        command.env("SERVER_MCP_FILE_ROOTS", place.path("alias"));
        let (server, at) = (&mut Server::legacy(command, None), |path| place.path(path));
        for (tool, arguments) in [
            ("file_chmod", json!({"path": at("root/out"), "mode": "777"})),
            ("file_mkdir", json!({"path": at("root/up/new")})),
            ("file_delete", json!({"path": at("root/../other.txt")})),
            ("file_delete", json!({"path": at("root"), "recursive": true})),
            ("file_copy", json!({"source": at("root/out"), "destination": at("root/copy")})),
            ("file_move", json!({"source": at("root/in"), "destination": at("root/up/in")})),
        ] {
            server.call(tool, arguments).fails("protected");
        }
        server.call("file_move", json!({"source": at("alias/in"), "destination": at("root/moved")})).succeeded();
    }
}

#[test]
fn system_folders_and_kernel_files_are_refused() {
    let place = Place::new(Kind::BusyBox);
    let server = &mut place.user.serve(&[]);
    for path in ["/", "/etc", "/bin/", "/tmp/..", "/dev/null", "/proc/sys/kernel/hostname"] {
        place.call(server, "file_delete", json!({"path": path, "recursive": true})).fails("protected");
    }
}

#[test]
fn a_folder_that_holds_quaymasters_state_is_refused() {
    let user = User::new();
    let (server, state) = (&mut user.serve(&["--approval", "off"]), user.path(".local"));
    server.call("file_mkdir", json!({"path": user.path("first")})).succeeded();
    server.call("file_delete", json!({"path": state, "recursive": true})).fails("protected");
    for tool in ["file_move", "file_copy"] {
        server.call(tool, json!({"source": state, "destination": user.path("open")})).fails("protected");
    }
}

#[test]
fn a_protected_volume_is_protected_by_its_folder_too() {
    let volume = unique("volume");
    let container = Engine::Local.run(&["--volume", &format!("{volume}:/srv/data")], IDLE);
    Engine::Local.docker(&["exec", &container.name, "touch", "/srv/data/rows"]);
    let folder = Engine::Local.docker(&["volume", "inspect", "--format", "{{.Mountpoint}}", &volume]);
    let user = User::new().with_settings(&format!("[protected]\nvolumes = ['{volume}']"));
    let server = &mut user.serve(&["--approval", "off"]);
    for (tool, arguments) in [
        ("file_delete", json!({"path": format!("{folder}/rows")})),
        ("file_delete", json!({"container": container.name, "path": "/srv/data", "recursive": true})),
        ("file_move", json!({"container": container.name, "source": "/srv/data/rows", "destination": "/tmp/"})),
    ] {
        server.call(tool, arguments).fails("protected").has(&volume);
    }
    drop(container);
    Engine::Local.docker(&["volume", "rm", &volume]);
}

#[test]
fn nothing_is_copied_out_of_a_sandbox() {
    let place = Place::new(Kind::BusyBox);
    let sandbox = &place.container.as_ref().unwrap().name;
    let arguments = json!({"source": "/etc/passwd", "destination": place.user.path("out"), "to_host": "local"});
    assert!(place.user.serve(&["-c", sandbox]).call("file_copy", arguments).failed);
    assert!(!place.user.path("out").exists());
}
