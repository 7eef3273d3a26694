use super::{finds, running};
use crate::support::lab::IDLE;
use crate::support::site::{IDLER, Site, free_port, web};
use crate::support::*;

crate::on_both_sites!(addresses_that_lead_nowhere_are_found_in_containers_that_seem_well);

fn addresses_that_lead_nowhere_are_found_in_containers_that_seem_well(site: &Site) {
    let (port, other, third) = (free_port(), free_port(), free_port());
    let with = |variables: &str| format!("{IDLER}, environment: [{variables}]");
    let services = [
        ("store", format!("{}, ports: ['{port}:5432']", web(5432))),
        ("apart", format!("{}, networks: [other]", with("URL=postgres://store/x"))),
        ("local", with("DB_HOST=localhost, DB_PORT=5432")),
        ("outer", with(&format!("'BACKEND=store:{port}'"))),
        ("shy", format!("{}, ports: ['{other}:80']", web("127.0.0.1:80"))),
        ("off", format!("{}, ports: ['{third}:80']", web(3000))),
        (
            "fine",
            with(&format!(
                "'PUBLIC_URL=http://localhost:{port}', 'DSN=postgres://store:5432/x', 'X=http://localhost:9'"
            )),
        ),
        (
            "logged",
            format!("{}, networks: [other]", running("echo store >/tmp/peer; wget http://$(cat /tmp/peer):5432")),
        ),
    ];
    site.stage(&services, "networks: {other: {}}");
    let mut server = site.serve();
    let mut finds = |service, cause| finds(&mut server, &site.container(service), cause);
    finds("apart", "peer_on_other_network")
        .has("URL names store:5432")
        .has(&format!("join network {}_default", site.name));
    finds("logged", "peer_on_other_network").has("bad address");
    finds("local", "localhost_for_peer").has("use store:5432");
    finds("outer", "wrong_port").has(&format!("{port} is the published port")).has("use store:5432");
    finds("shy", "listens_on_loopback").has("127.0.0.1:80").lacks("Warning");
    finds("off", "wrong_port").has(&format!("publish {third}:3000"));
    server.call("diagnose", json!({"name": site.container("fine")})).ok().has("healthy: ");
}

#[test]
fn a_published_port_with_no_server_is_not_passed_as_well() {
    let port = free_port();
    let dead = Engine::Local.run(&["--publish", &format!("{port}:80")], lab::IDLE);
    let user = User::new();
    let mut server = user.serve(&[]);
    server
        .call("diagnose", json!({"name": dead.name}))
        .ok()
        .has("wrong_port")
        .has("nothing listens")
        .lacks("healthy: ");
    let probe = json!({"name_or_url": format!("http://127.0.0.1:{port}/"), "from_vantage": "host"});
    server.call("check_reachable", probe).ok().lacks("outcome: ok");
}

#[test]
fn different_passwords_for_one_account_are_found_and_not_shown() {
    let site = Site::local();
    let with = |variables: &str| format!("{IDLER}, environment: [{variables}]");
    let services = [
        ("pg", format!("{}, environment: [POSTGRES_USER=shop, 'POSTGRES_PASSWORD=plum@Otter-4471']", web(5432))),
        ("url", with("'DATABASE_URL=postgres://shop:fig-Walrus-9032@pg/x'")),
        ("parts", with("DB_HOST=pg, DB_USER=shop, DB_PASS=fig-Walrus-9032")),
        ("words", with("'DSN=host=pg port=5432 user=shop password=fig-Walrus-9032'")),
        ("same", with("'DATABASE_URL=postgres://shop:plum%40Otter-4471@pg/x'")),
        ("other", with("'DATABASE_URL=postgres://reader:fig-Walrus-9032@pg/x'")),
    ];
    site.stage(&services, "");
    let reply =
        site.finds("password_mismatch").has("for user shop").has("POSTGRES_PASSWORD").lacks("Otter").lacks("Walrus");
    assert_eq!(reply.column("subject"), [site.container("parts"), site.container("url"), site.container("words")]);
}

#[test]
fn a_network_parent_that_stopped_restarted_or_went_is_found() {
    let (_user, mut server) = Engine::Local.served();
    let parent = Engine::Local.idle();
    let child = Engine::Local.run(&["--network", &format!("container:{}", parent.name)], IDLE);
    server.call("diagnose", json!({"name": child.name})).ok().has("healthy: ");
    parent.docker("stop");
    finds(&mut server, &child.name, "dead_network_parent").has("which is exited").has("findings (1)");
    parent.docker("start");
    finds(&mut server, &child.name, "dead_network_parent").has("has restarted");
    drop(parent);
    finds(&mut server, &child.name, "dead_network_parent").has("no longer exists");
}
