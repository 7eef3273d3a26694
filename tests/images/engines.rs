//! Real engines, which push to and pull from the lab's registry.

use std::process::{Child, Stdio};

use super::{assert_status, check_one};
use crate::support::lab::unique;
use crate::support::registry::REGISTRY;
use crate::support::*;

fn run(engine: Engine, image: &str) -> Container {
    engine.run_image(&["--network=none", image])
}

fn over_ssh(login: &str, port: u16) -> User {
    let address = format!("lab=ssh://{login}@{}:{port}", lab::variable("QM_LAB_MODERN"));
    places::ssh_user(login, "QM_LAB_MODERN").with("QUAYMASTER_HOST", &address)
}

fn follow_an_update(engine: Engine, user: &User, registry: &str) {
    let image = format!("{registry}/{}:1.0", unique("app"));
    engine.publish_as(&image, "one");
    let mut server = user.serve(&[]);
    let mut assert_is = |container: &Container, status| {
        let reply = check_one(&mut server, &image);
        assert_status(&reply, &container.name, status);
        reply
    };
    let old = run(engine, &image);
    assert_is(&old, "current");

    engine.publish_as(&image, "two");
    assert_is(&old, "new_digest");

    engine.docker(&["pull", &image]);
    assert_is(&old, "pulled_not_deployed").has(&image);

    // The older image is still there, without a tag.
    let new = run(engine, &image);
    assert_is(&new, "current");

    engine.publish_as(&image.replace(":1.0", ":1.1"), "three");
    assert_is(&new, "newer_tag").has("1.1 (minor)");

    // As a rollback does. The container's own image still counts, and not its tag's.
    engine.docker(&["tag", &old.field("Image"), &image]);
    assert_status(&assert_is(&new, "newer_tag"), &old.name, "new_digest");
}

#[test]
fn an_update_is_followed_on_this_machine() {
    follow_an_update(Engine::Local, &User::new(), REGISTRY);
}

/// Only `modern` reaches the registry at this address.
const ON_MODERN_ALONE: &str = "127.0.0.2:5000";

#[test]
fn an_update_is_followed_over_ssh() {
    follow_an_update(Engine::Modern, &over_ssh("ops", 22), ON_MODERN_ALONE);
}

#[test]
fn many_images_are_checked_where_sshd_forbids_forwarding() {
    let (engine, stack) = (Engine::Modern, unique("relayed"));
    let first = format!("{ON_MODERN_ALONE}/{stack}:0");
    engine.build(&first, "one");
    let service = |number: u32| {
        let image = format!("{ON_MODERN_ALONE}/{stack}:{number}");
        engine.docker(&["tag", &first, &image]);
        engine.docker(&["push", &image]);
        let labels = [format!("project={stack}"), format!("service=web{number}")];
        let [stack, service] = labels.map(|label| format!("--label=com.docker.compose.{label}"));
        engine.run_image(&["--network=none", &stack, &service, &image, "true"])
    };
    let _containers: Vec<Container> = (0..12).map(service).collect();
    let user = over_ssh("ops", 2222);
    let reply = check_one(&mut user.serve(&[]), &stack);
    assert_eq!(reply.column("stack"), [stack.as_str(); 12]);
    assert_eq!(reply.column("newer_tags"), [&["11 (major)"; 11][..], &["-"]].concat(), "{}", reply.text);
    assert_status(&reply, "web11", "current");
}

/// A real registry on `modern`'s own loopback, which admits `me` with `kiwi-Lynx-3310`.
struct PrivateRegistry(Child);

impl PrivateRegistry {
    const ADDRESS: &str = "127.0.0.1:5443";

    fn start(files: &User) -> Self {
        files.write("users", "me:$2b$04$fZaNOyWF46J0yfCWn606aOgU4cjhWXkK691A4bSAv7JbSrWhKfezK\n");
        let auth = json!({"htpasswd": {"realm": "lab", "path": "users"}});
        let config =
            format!("version: 0.1\nstorage: inmemory\nauth: {auth}\nhttp: {}\n", json!({"addr": Self::ADDRESS}));
        let mut serve = files.program("nsenter");
        serve.args(["--net=/run/netns/modern", "docker-registry", "serve"]).arg(files.write("config.yml", config));
        Self(serve.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }
}

impl Drop for PrivateRegistry {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn the_login_is_the_one_on_the_host() {
    // A user whose Docker settings no other test reads.
    let (login, address, user) = ("fish", PrivateRegistry::ADDRESS, User::new());
    let on_host = |command: &str| {
        let mut ssh = user.program("ssh");
        ssh.arg("-F").arg(lab::path("ssh/config")).args([&format!("{login}@modern"), command]);
        ssh.output().unwrap().status.success()
    };
    let registry = PrivateRegistry::start(&user);
    eventually("the registry", || on_host(&format!("docker login --username me --password kiwi-Lynx-3310 {address}")));
    let image = format!("{address}/{}:1", unique("private"));
    Engine::Modern.build(&image, "one");
    assert!(on_host(&format!("docker push {image}")));
    let container = run(Engine::Modern, &image);
    let check = |port| check_one(&mut over_ssh(login, port).serve(&[]), &image);

    assert_status(&check(22), &container.name, "current");
    assert!(on_host(&format!("docker logout {address}")));
    check(22).has("image_access_denied").has(&format!("`docker login {address}` for lab"));
    drop(registry);
    for port in [22, 2222] {
        assert_status(&check(port).has("lab cannot connect to it"), &container.name, "unknown");
    }
}

#[test]
fn built_and_pinned_images_are_said_to_be_so() {
    for engine in Engine::BOTH {
        // Nothing listens there, so a request would show as a failure.
        let built = format!("127.0.0.1:1/{}:1", unique("built"));
        let id = engine.build(&built, "one");
        let published = engine.publish("one");
        engine.docker(&["pull", &published]);
        let pinned = engine.docker(&["image", "inspect", "--format={{index .RepoDigests 0}}", &published]);
        let containers = [built.as_str(), &pinned, &id[7..19]].map(|image| run(engine, image));

        let user = User::on(engine);
        let names = containers.each_ref().map(|container| &container.name);
        let reply = user.serve(&[]).call("check_image_updates", json!({"refs": names})).ok();
        assert_eq!(names.map(|name| reply.cell(name, "status")), ["built_locally", "pinned", "pinned"]);
        assert!(reply.column("age").is_empty(), "{}", reply.text);
    }
}
