use std::os::unix::fs::PermissionsExt;

use super::PASSWORD;
use super::clients::node;
use crate::support::web::curl;
use crate::support::*;

fn form_key(page: &str) -> &str {
    &page.split_once("name=\"csrf\" value=\"").unwrap().1[..32]
}

#[test]
fn in_a_browser_a_person_signs_in_reads_a_diff_approves_it_and_undoes_it() {
    let user = User::new();
    user.type_at(&["password"], &format!("{PASSWORD}\n{PASSWORD}\n")).has("The password is set");
    let file = user.write("app.conf", "workers = 2\n");
    let (token, server) = (user.token("agent", &[]), user.serve_http(&["--approval=strict"]));
    node(
        &user,
        &[
            concat!(env!("CARGO_MANIFEST_DIR"), "/tests/http/browser.mjs"),
            &server.url,
            &token,
            PASSWORD,
            file.to_str().unwrap(),
        ],
    )
    .ok();
    user.run(&["activity"]).has("token:agent").has("person:console");
}

#[test]
fn forms_need_their_key_and_a_new_password_ends_sessions() {
    let (user, container) = (User::new(), Engine::Local.idle());
    let server = user.serve_http(&[]);
    server.curl("/login", &[]).has("quaymaster password");
    server.curl("/login", &["-d", "password="]).is(401);
    let set = |password: &str| user.type_at(&["password"], &format!("{password}\n{password}\n"));
    set("short").has("too short");
    set(PASSWORD).ok();
    let entered = server.curl("/login", &["-d", &format!("password={PASSWORD}&next=//other.test")]).is(303);
    assert!(entered.header("location") == "/" && entered.header("set-cookie").contains("HttpOnly; SameSite"));
    let cookie = entered.header("set-cookie").split(';').next().unwrap();
    let id = user.run(&["call", "container_action", &format!("name={}", container.name), "action=remove"]).operation();
    let page = server.curl("/", &["-b", cookie]).has(&id);
    let answer = |key: &str, origin: &str| {
        server.curl(
            &format!("/plans/{id}"),
            &["-b", cookie, "-d", &format!("verdict=deny&csrf={key}"), "-H", &format!("Origin: {origin}")],
        )
    };
    answer("", &server.url).is(403);
    answer(form_key(&page.body), "http://127.0.0.1:1").is(403);
    answer(form_key(&page.body), &server.url).is(303);
    answer(form_key(&page.body), &server.url).is(409).has("denied");
    server.curl("/docs", &["-b", cookie]).is(200);
    server.curl("/metrics", &["-b", cookie]).is(401);
    set("another-Heron-1").ok();
    server.curl("/", &["-b", cookie]).is(303);
}

#[test]
fn over_stdio_a_plan_opens_in_the_browser_with_a_key_that_no_reply_has() {
    let (user, container) = (User::new().with("DISPLAY", ":0"), Engine::Local.idle());
    let opener = user.write("bin/xdg-open", "#!/bin/sh\necho \"$1\" >>\"$HOME/opened\"\n");
    std::fs::set_permissions(&opener, PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", user.path("bin").display(), lab::variable("PATH"));
    let user = user.with("PATH", &path);
    let mut server = user.serve(&[]);
    let remove = json!({"name": container.name, "action": "remove"});
    let id = server
        .call("container_action", remove.clone())
        .previews()
        .has("opened in their browser")
        .lacks("127.0.0.1")
        .operation();
    server.call("container_action", remove).previews();
    let opened = user.path("opened");
    eventually("the browser", || std::fs::read_to_string(&opened).is_ok_and(|link| link.ends_with('\n')));
    server.call("file_read", json!({"file_path": opened})).has("<secret:").lacks("qmt_");
    let link = std::fs::read_to_string(opened).unwrap().trim().to_owned();
    assert_eq!(link.lines().count(), 1);
    let plan = format!("{}/plans/{id}", link.split_once("/enter").unwrap().0);
    curl(&plan, &[]).is(403);
    let entered = curl(&link, &[]).is(303);
    curl(&link, &[]).is(403);
    let cookie = entered.header("set-cookie").split(';').next().unwrap();
    let page = curl(&plan, &["-b", cookie]).has(&container.name);
    curl(&plan, &["-b", cookie, "-d", &format!("verdict=approve&csrf={}", form_key(&page.body))]).is(303);
    server.call("get_operation", json!({"id": id, "wait_seconds": 60})).succeeded();
    assert_eq!(container.state(), "gone");
}
