//! File tools in containers that have no shell, or are stopped or paused.

use std::fs;
use std::os::unix::fs::MetadataExt;

use crate::support::lab::IDLE;
use crate::support::{Container, Engine, Reply, Server, User, Value, eventually, json};

const FURNISH: &str =
    "mkdir -p app/conf/deep app/.ssh; cd app; printf 'one\\ntwo\\n' >conf/a.txt; echo needle >conf/deep/b
chown 12:34 conf/a.txt; chmod 640 conf/a.txt; echo hush-hush >.ssh/id_rsa
ln -s /app/conf link; ln -s .ssh/id_rsa innocent; ln -s loop loop";

struct Scene {
    server: Server,
    container: Container,
    _user: User,
}

impl Scene {
    fn of(container: Container, flags: &[&str]) -> Self {
        let user = User::on(container.engine);
        Self { server: user.serve(&[flags, &["--toolsets", "core,server"]].concat()), container, _user: user }
    }

    fn new(container: Container) -> Self {
        Self::of(container, &["--approval", "off", "--helper-image", "lab/busybox"])
    }

    fn call(&mut self, tool: &str, mut arguments: Value) -> Reply {
        arguments["container"] = json!(self.container.name);
        self.server.call(tool, arguments)
    }

    fn read(&mut self, path: &str) -> Reply {
        self.call("file_read", json!({ "file_path": path }))
    }

    fn write(&mut self, path: &str, content: &str) -> Reply {
        self.call("file_write", json!({ "file_path": path, "content": content }))
    }

    fn undo(&mut self, done: &Reply) -> Reply {
        super::undo(&mut self.server, done)
    }

    /// Runs a script on a copy of `/app` that Docker's own CLI has made.
    fn look(&self, script: &str) -> String {
        let unpack =
            format!("d=$(mktemp -d); cd $d; docker cp {}:/app - | tar -xp --numeric-owner", self.container.name);
        on(self.container.engine, &format!("{unpack}; cd app; {script}; rm -rf $d"))
    }

    fn helpers(&self) -> usize {
        let engine = self.container.engine;
        let shared = format!("container:{}", self.container.field("Id"));
        let all = engine.docker(&["ps", "-aq", "--filter", "label=io.quaymaster.helper"]);
        let mode = |id| engine.try_docker(&["inspect", "--format", "{{.HostConfig.PidMode}}", id]).ok();
        all.lines().filter_map(mode).filter(|mode| *mode == shared).count()
    }
}

fn on(engine: Engine, script: &str) -> String {
    let output =
        std::process::Command::new("sh").env("DOCKER_HOST", engine.address()).args(["-ec", script]).output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

fn furnished(container: Container) -> Container {
    let send = format!("tar -c --numeric-owner app | docker cp - {}:/", container.name);
    on(container.engine, &format!("d=$(mktemp -d); cd $d; {FURNISH}; cd ..; {send}; rm -rf $d"));
    container
}

fn no_shell(engine: Engine, options: &[&str]) -> Container {
    engine.run_image(&[options, &["lab/noshell"]].concat())
}

fn stopped(engine: Engine, options: &[&str]) -> Container {
    let container = engine.run(options, "true");
    container.docker("wait");
    container
}

macro_rules! on_both_engines {
    ($($suite:ident),+ $(,)?) => {$(
        mod $suite {
            #[test]
            fn local() {
                super::$suite(super::Engine::Local);
            }

            #[test]
            fn modern() {
                super::$suite(super::Engine::Modern);
            }
        }
    )+};
}

on_both_engines!(
    reads_need_no_helper,
    writes_keep_mode_owner_and_links,
    a_running_container_takes_every_change,
    a_stopped_volume_takes_every_change,
    a_stopped_layer_promises_only_what_it_can_do,
    changes_are_made_as_the_containers_user,
    what_cannot_be_written_is_refused,
    a_container_that_shares_processes_is_not_taken_for_their_owner,
    no_helper_outlives_the_server,
);

fn reads_need_no_helper(engine: Engine) {
    for container in [no_shell(engine, &["-w", "/app"]), stopped(engine, &["-w", "/app"])] {
        let mut scene = Scene::of(furnished(container), &["--read-only"]);
        scene.read("link/deep/../a.txt").ok().has("one").has("two");
        scene.call("file_read", json!({ "file_path": "/app/conf/a.txt", "offset": 1 })).ok().has("two").lacks("one");
        scene.call("file_ls", json!({ "path": "/app/link" })).ok().has("a.txt").has("deep");
        scene.call("file_ls", json!({ "path": "/" })).ok().has("app").lacks("conf");
        scene.call("file_grep", json!({ "pattern": "need.e|hush" })).ok().has("deep/b").lacks("hush-hush");
        scene.read("innocent").fails("protected").lacks("hush-hush");
        scene.read("absent/file").fails("not_found");
        scene.read("conf/a.txt/more").fails("invalid_argument");
        assert!(scene.read("loop").has("loop of links").failed);
    }
}

fn writes_keep_mode_owner_and_links(engine: Engine) {
    for container in [no_shell(engine, &[]), stopped(engine, &[]), engine.idle()] {
        let mut scene = Scene::new(furnished(container));
        // This leaves a shell behind, which a pause freezes.
        scene.read("/app/conf/a.txt").ok();
        if scene.container.field("Config.Cmd").contains(IDLE) {
            scene.container.docker("pause");
        }
        let facts = "stat -c '%a %u:%g' conf/a.txt; readlink link; cat conf/a.txt";
        let edit = json!({ "file_path": "/app/link/a.txt", "old_string": "two", "new_string": "three" });
        let edited = scene.call("file_edit", edit).succeeded();
        assert_eq!(scene.look(facts), "640 12:34\n/app/conf\none\nthree");
        scene.undo(&edited).succeeded();
        assert_eq!(scene.look(facts), "640 12:34\n/app/conf\none\ntwo");
        let changed = scene.call("file_chmod", json!({ "path": "/app/conf", "mode": "700" })).succeeded();
        assert_eq!(scene.look("stat -c %a conf; ls conf"), "700\na.txt\ndeep");
        scene.undo(&changed).succeeded();
        scene.write("/app/innocent", "x").fails("protected");
    }
}

fn takes_every_change(container: Container) {
    let mut scene = Scene::new(furnished(container));
    let all = "find . -printf '%p %y %m %U:%G\\n' | sort; cat conf/a.txt";
    let before = scene.look(all);
    let changes = [
        ("file_mkdir", json!({ "path": "/app/x/y" }), "test -d x/y"),
        (
            "file_move",
            json!({ "source": "/app/conf", "destination": "/app/moved" }),
            "test -f moved/a.txt -a ! -e conf",
        ),
        (
            "file_copy",
            copy(&scene.container, "/app/conf", &scene.container, "/app/twin"),
            "cmp conf/deep/b twin/deep/b",
        ),
        ("file_delete", json!({ "path": "/app/conf", "recursive": true }), "test ! -e conf"),
        ("file_write", json!({ "file_path": "/app/new/it's big", "content": "x".repeat(100_000) }), "test -s new/it*"),
    ];
    for (tool, arguments, proof) in changes {
        let done = scene.call(tool, arguments).succeeded();
        scene.look(proof);
        scene.undo(&done).succeeded();
        assert_eq!(scene.look(all), before, "{tool}");
    }
}

fn copy(from: &Container, source: &str, to: &Container, destination: &str) -> Value {
    json!({ "container": from.name, "source": source, "to_container": to.name, "destination": destination })
}

fn a_running_container_takes_every_change(engine: Engine) {
    takes_every_change(no_shell(engine, &[]));
}

fn a_stopped_volume_takes_every_change(engine: Engine) {
    takes_every_change(stopped(engine, &["--volume", "/app"]));
}

fn a_stopped_layer_promises_only_what_it_can_do(engine: Engine) {
    let (mut scene, other) = (Scene::new(furnished(stopped(engine, &[]))), engine.idle());
    scene.call("file_delete", json!({ "path": "/app/conf/a.txt" })).fails("not_running").has("Start it");
    scene.call("file_move", json!({ "source": "/app/conf", "destination": "/app/moved" })).fails("not_running");
    let created = scene.write("/app/new/file", "fresh").succeeded();
    scene.undo(&created).fails("cannot_undo");
    scene.server.call("file_copy", copy(&scene.container, "/app/conf", &other, "/tmp/out")).succeeded();
    scene.server.call("file_copy", copy(&other, "/tmp/out", &scene.container, "/app/back")).succeeded();
    assert_eq!(scene.look("cat back/deep/b new/file"), "needle\nfresh");
    assert_eq!(scene.container.state(), "exited");
}

fn changes_are_made_as_the_containers_user(engine: Engine) {
    let mut scene = Scene::new(furnished(no_shell(engine, &["--user", "12:34"])));
    scene.write("/app/conf/a.txt", "mine").succeeded();
    scene.write("/app/conf/deep/b", "theirs").fails("permission_denied").lacks("/proc");
    scene
        .call("file_write", json!({ "file_path": "/app/conf/deep/b", "content": "root's", "as_root": true }))
        .succeeded();
    let mut scene = Scene::new(furnished(stopped(engine, &["--user", "nobody"])));
    scene.write("/app/new", "x").succeeded();
    assert_eq!(scene.look("stat -c %u new"), "65534");
}

fn what_cannot_be_written_is_refused(engine: Engine) {
    let options = ["--read-only", "--volume", "/app", "--tmpfs", "/scratch"];
    for container in [no_shell(engine, &options), stopped(engine, &options)] {
        let mut scene = Scene::new(container);
        scene.write("/file", "x").fails("file_error").has("read-only");
        scene.write("/scratch/file", "x").fails("no_shell").has("in memory");
        scene.write("/app/file", "x").succeeded();
        scene.call("file_delete", json!({ "path": "/app", "recursive": true })).fails("file_error").has("mount point");
    }
}

fn a_container_that_shares_processes_is_not_taken_for_their_owner(engine: Engine) {
    let owner = furnished(engine.idle());
    let mut scene = Scene::new(furnished(no_shell(engine, &["--pid", &format!("container:{}", owner.name)])));
    scene.write("/app/conf/deep/b", "changed").succeeded();
    assert_eq!(scene.look("cat conf/deep/b"), "changed");
    assert_eq!(engine.docker(&["exec", &owner.name, "cat", "/app/conf/deep/b"]), "needle");
}

fn no_helper_outlives_the_server(engine: Engine) {
    let mut scene = Scene::new(no_shell(engine, &[]));
    scene.write("/one", "1").succeeded();
    scene.container.docker("restart");
    scene.write("/two", "2").succeeded();
    eventually("one helper", || scene.helpers() == 1);
    scene.server.call("list_containers", json!({})).ok().lacks("quaymaster-helper");
    scene.server.kill();
    eventually("the helper to go", || scene.helpers() == 0);
}

#[test]
fn a_bind_mounted_file_is_written_in_place() {
    let user = User::new();
    let file = user.path("mounted");
    fs::write(&file, "old").unwrap();
    let inode = fs::metadata(&file).unwrap().ino();
    let (writable, sealed) = (format!("{}:/conf", file.display()), format!("{}:/sealed:ro", file.display()));
    let options = ["--volume", &writable, "--volume", &sealed];
    for container in [no_shell(Engine::Local, &options), stopped(Engine::Local, &options)] {
        let (content, mut scene) = (container.name.clone(), Scene::new(container));
        scene.write("/conf", &content).succeeded();
        scene.write("/sealed", "x").fails("file_error").has("read-only mount");
        assert_eq!((fs::read_to_string(&file).unwrap(), fs::metadata(&file).unwrap().ino()), (content, inode));
    }
}

#[test]
fn a_helper_image_that_cannot_be_had_is_named() {
    let flags = ["--approval", "off", "--helper-image", "127.0.0.1:5000/absent"];
    let mut scene = Scene::of(no_shell(Engine::Local, &[]), &flags);
    scene.write("/file", "x").fails("helper_unavailable").has("--helper-image");
}
