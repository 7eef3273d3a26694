use super::{finds, running};
use crate::support::lab::IDLE;
use crate::support::site::{IDLER, QUICKLY, Site, free_port, web};
use crate::support::*;

crate::on_both_sites!(
    a_crash_loop_is_told_before_what_it_brings_down,
    an_entrypoint_is_judged_by_its_file,
    a_kill_for_memory_names_the_limit
);

fn a_crash_loop_is_told_before_what_it_brings_down(site: &Site) {
    let db = running("echo starting; echo \"FATAL: bad page, key $DB_PASSWORD\" >&2; echo bye; exit 3");
    let services = [
        ("api", format!("{}, depends_on: [zdb], restart: always", running("exit 1"))),
        ("zdb", format!("{db}, restart: always, environment: [DB_PASSWORD=plum-Otter-4471]")),
    ];
    site.stage(&services, "");
    eventually("restarts", || {
        ["api", "zdb"].iter().all(|it| site.field(it, "RestartCount").parse::<u32>().unwrap() > 3)
    });
    let reply = finds(&mut site.serve(), &site.container("api"), "crash_loop")
        .has("code 3")
        .has("FATAL: bad page, key <secret:")
        .has("mend that first");
    assert_eq!(reply.column("subject"), [site.container("zdb"), site.container("api")]);
}

fn an_entrypoint_is_judged_by_its_file(site: &Site) {
    let mut foreign = std::fs::read("/bin/true").unwrap()[..64].to_vec();
    foreign[18] = 183;
    site.write("plain", "#!/bin/sh\nsleep 99\n")
        .write("crlf", "#!/bin/sh\r\nsleep 99\r\n")
        .write("arm", foreign)
        .write("bash", "#!/bin/bash\n");
    site.sh("chmod 644 plain; chmod +x crlf arm bash");
    let cases = [
        ("absent", "[/app/start]", "/app/start does not exist"),
        ("unpathed", "[sh, -c, 'exec serve --now 2>/dev/null']", "serve does not exist"),
        ("plain", "[/app/plain]", "not executable (mode 0644)"),
        ("crlf", "[/app/crlf]", "CRLF"),
        ("arm", "[/app/arm]", "built for arm64, and the host is amd64"),
        ("bash", "[/app/bash]", "needs /bin/bash"),
    ];
    let settings =
        |command| format!("image: lab/busybox, network_mode: none, volumes: ['.:/app:ro'], entrypoint: {command}");
    site.stage(&cases.map(|(name, command, _)| (name, settings(command))), "");
    let mut server = site.serve();
    for (name, _, words) in cases {
        let _ = site.engine.try_docker(&["start", &site.container(name)]);
        finds(&mut server, &site.container(name), "bad_entrypoint").has(words);
    }
    finds(&mut server, &site.container("plain"), "bad_entrypoint")
        .has(&format!("file_chmod(path=\"{}\"", site.path("plain")));
}

fn a_kill_for_memory_names_the_limit(site: &Site) {
    let hog = running("exec awk 'BEGIN { s = \"x\"; while (1) s = s s }'");
    site.stage(&[("hog", format!("{hog}, mem_limit: 16m, memswap_limit: 16m, restart: always"))], "");
    site.finds("out_of_memory").has("limit of 16MiB");
}

#[test]
fn a_failing_check_shows_its_output_and_a_missing_program_is_told_apart() {
    let site = Site::local();
    let checked = |test: &str| format!("{IDLER}, healthcheck: {{test: {test}, {QUICKLY}}}");
    let services = [
        ("sick", checked("'echo queue is stuck; exit 1'")),
        ("quiet", checked("'curl -f localhost >/dev/null 2>&1 || exit 1'")),
        ("direct", checked("[CMD, /usr/bin/probe]")),
    ];
    site.stage(&services, "");
    let mut server = site.serve();
    finds(&mut server, &site.container("sick"), "unhealthy").has("queue is stuck");
    finds(&mut server, &site.container("quiet"), "health_check_program_missing").has("curl does not exist");
    finds(&mut server, &site.container("direct"), "health_check_program_missing").has("/usr/bin/probe");
}

#[test]
fn a_taken_port_names_its_holder() {
    let (site, port, other) = (Site::local(), free_port(), free_port());
    let holder = Engine::Local.run(&["--publish", &format!("{port}:80")], IDLE);
    let _process = std::net::TcpListener::bind(("0.0.0.0", other)).unwrap();
    site.stage(&[("native", format!("{}, network_mode: host", web(other)))], "");
    site.finds("port_taken").has(&format!("Port {other} is taken by the host's process"));
    site.stage(&[("late", format!("{IDLER}, ports: ['{port}:80']"))], "");
    finds(&mut site.serve(), &site.container("late"), "port_taken")
        .has(&format!("Port {port} is taken by container {}", holder.name));
}

#[test]
fn a_variable_that_a_program_misses_is_checked_against_its_container() {
    let (_user, mut server) = Engine::Local.served();
    for (options, script, words) in [
        (&[][..], ": ${API_BASE:?}", "API_BASE is not set"),
        (&[], "echo \"KeyError: 'QUEUE_NAME'\"; exit 1", "QUEUE_NAME is not set"),
        (&["--env=REGION_ID="], "echo REGION_ID fehlt; exit 2", "REGION_ID is empty"),
    ] {
        let container = Engine::Local.finished(options, script);
        finds(&mut server, &container.name, "missing_variable").has(words);
    }
    let set = Engine::Local.finished(&["--env=REGION_ID=7"], "echo REGION_ID must be set to a name; exit 2");
    finds(&mut server, &set.name, "exited").has("code 2");
}

#[test]
fn what_merely_stands_near_a_failure_is_not_blamed_for_it() {
    let site = Site::local();
    site.write("data/f", "x").write("private.sh", "#!/bin/sh\n").write("crlf", "#!/bin/sh\r\n");
    site.write("entry.sh", "#!/bin/sh\nexec \"$@\"\n").sh("chmod 755 . data *; chmod 700 private.sh");
    let panics = running("echo Picked up EXTRA_OPTS; echo panic: nil pointer; exit 2");
    let advice = "echo Error: no superuser; echo ' You must specify POSTGRES_PASSWORD'; seq 7; exit 1";
    let cases = [
        ("blank", format!("{panics}, environment: [EXTRA_OPTS=]"), "exited"),
        ("unused", format!("{panics}, user: '1000', volumes: ['./a:/a:ro', './b:/b']"), "exited"),
        ("table", running("echo FATAL: relation USER_ACCOUNTS is missing; exit 1"), "exited"),
        ("advice", running(advice), "missing_variable"),
        (
            "sqlite",
            format!(
                "{}, user: '1000', volumes: ['./data:/data']",
                running("echo unable to open database file; exit 1")
            ),
            "unwritable_volume",
        ),
        (
            "private",
            "image: lab/busybox, user: '1000', volumes: ['.:/app:ro'], init: true, command: /app/private.sh".to_owned(),
            "bad_entrypoint",
        ),
        (
            "through",
            "image: lab/busybox, volumes: ['.:/app:ro'], entrypoint: /app/entry.sh, command: /app/crlf".to_owned(),
            "bad_entrypoint",
        ),
    ];
    let denied = running("echo ERROR permission denied for GET /database/7; sleep 900");
    let well = ("well", format!("{denied}, volumes: ['./data:/data', './site.example.de:/srv/www']"));
    site.stage(
        &cases.iter().map(|(name, settings, _)| (*name, settings.clone())).chain([well]).collect::<Vec<_>>(),
        "",
    );
    let mut server = site.serve();
    for (name, _, cause) in cases {
        finds(&mut server, &site.container(name), cause);
    }
    server.call("diagnose", json!({"name": site.container("well")})).ok().has("healthy: ");
}
