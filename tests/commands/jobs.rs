use super::{background, run, wait};
use crate::support::lab::IDLE;
use crate::support::places::{Kind, Place};
use crate::support::*;

#[test]
fn a_flood_is_bounded_on_the_hosts_disk_and_in_the_journal() {
    let place = Place::new(Kind::Debian);
    let mut server = place.serve();
    let flood =
        "echo start; yes 'a line of the flood' | head -c 60000000; echo; du -sk /var/tmp | cut -f1 >used; echo end";
    let id = background(&place, &mut server, flood);
    wait(&mut server, &id).ok().has("end\n").has("Exit code: 0");
    server.call("check_process", json!({"process_id": id, "offset": 0, "limit": 1})).has("start\n");
    assert!(place.sh("cat used").trim().parse::<u32>().unwrap() < 17_000);
    let kept: i64 = place.user.database().query_row("SELECT sum(bytes) FROM output", [], |row| row.get(0)).unwrap();
    assert!(kept < 9 << 20, "{kept}");
}

#[test]
fn a_program_can_have_a_terminal() {
    let place = Place::new(Kind::Debian);
    let mut server = place.serve();
    let call = json!({"command": "[ -t 0 ] && [ -t 1 ] && read -r line </dev/tty && echo \"got $line\"", "tty": true, "background": true});
    let id = place.call(&mut server, "execute_command", call).ok().operation();
    server.call("send_input", json!({"process_id": id, "input": "keys"})).ok();
    wait(&mut server, &id).ok().has("Exit code: 0");
    server.call("check_process", json!({"process_id": id, "offset": 0})).has("got keys\n");

    let bare = Place::new(Kind::BusyBox);
    bare.call(&mut server, "execute_command", json!({"command": "true", "tty": true}))
        .fails("command_failed")
        .has("needs `script`");
}

#[test]
fn a_restarted_container_is_picked_up_and_its_job_is_not_run_again() {
    let place = Place::new(Kind::BusyBox);
    let mut server = place.serve();
    let id = background(&place, &mut server, "echo ran >>count; sleep 300");
    eventually("the job", || place.sh("ls").contains("count"));
    let container = place.container.as_ref().unwrap();
    container.docker("restart");
    run(&place, &mut server, "echo back").ok().has("back");
    wait(&mut server, &id).fails("interrupted").has("changed: unknown");
    assert_eq!(place.sh("cat count"), "ran\n");

    for verb in ["pause", "stop"] {
        container.docker(verb);
        run(&place, &mut server, "echo hi").fails("not_running");
        run(&place, &mut server, "touch marker").fails("not_running").has("changed: no");
    }
}

#[test]
fn commands_run_in_a_read_only_container_and_as_its_user() {
    let (user, container) =
        (User::new(), Engine::Local.run(&["--read-only", "--user", "nobody", "--workdir", "/etc"], IDLE));
    let mut server = user.serve(&["--approval", "off"]);
    let mut whoami = |more: Value| {
        let mut call = json!({"container": container.name, "command": "x=1; echo $(id -un) $PWD"});
        call.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        server.call("execute_command", call)
    };
    whoami(json!({})).ok().has("nobody /etc\n");
    whoami(json!({"as_root": true, "workdir": ".."})).ok().has("root /\n");
    whoami(json!({"user": "stranger"})).fails("docker_error").has("stranger");
    let bare = Engine::Local.run_image(&["lab/noshell"]);
    server.call("execute_command", json!({"container": bare.name, "command": "ls"})).fails("no_shell");
}

#[test]
fn jobs_leave_no_zombies_where_nothing_reaps() {
    let (user, container) = (User::new(), Engine::Local.run_image(&["lab/busybox", "sleep", "1000"]));
    let mut server = user.serve(&["--approval", "off"]);
    for _ in 0..20 {
        server.call("execute_command", json!({"container": container.name, "command": "touch /tmp/x"})).ok();
    }
    for _ in 0..5 {
        user.run(&["-c", &container.name, "call", "execute_command", "command=pwd"]).ok();
    }
    let zombies =
        Engine::Local.docker(&["exec", &container.name, "sh", "-c", "grep -l zombie /proc/[0-9]*/status | wc -l"]);
    assert!(zombies.parse::<u32>().unwrap() <= 3, "{zombies}");
}

#[test]
fn many_commands_at_once_each_get_their_own_output() {
    let place = Place::new(Kind::BusyBox);
    let mut server = place.serve();
    let command =
        |n: usize| if n.is_multiple_of(2) { format!("echo number-{n}.") } else { format!("n={n}; echo number-$n.") };
    let begun: Vec<u64> =
        (0..40).map(|n| server.begin("execute_command", place.aim(json!({"command": command(n)})))).collect();
    for (n, request) in begun.into_iter().enumerate() {
        assert_eq!(server.finish(request).ok().has(&format!("number-{n}.")).text.matches("number-").count(), 1);
    }
}

#[test]
fn the_shell_leaves_a_job_running_and_server_job_looks_after_it() {
    let place = Place::new(Kind::Local);
    let command = format!("command=cd {}; echo begun; until [ -e go ]; do sleep 0.1; done; echo over", place.folder);
    let id = place.user.run(&["--approval", "off", "call", "server_run", &command, "background=true"]).ok().operation();
    let mut server = place.serve();
    let mut job = |action: &str| server.call("server_job", json!({"action": action, "id": id}));
    job("list").ok().has(&format!("{id}\trunning"));
    job("clean").ok().has("No job");
    place.sh("touch go");
    eventually("the end", || job("check").text.contains("Exit code: 0"));
    job("output").ok().has("begun\nover\n");
    job("clean").succeeded();
    job("list").ok().has("jobs: none");
    job("output").ok().lacks("begun").has("cleaned");
}

#[test]
fn a_command_may_clear_the_temporary_folders() {
    let place = Place::new(Kind::BusyBox);
    run(&place, &mut place.serve(), "rm -rf /var/tmp/* /tmp/* /dev/shm/*; sleep 1; echo done")
        .ok()
        .has("done\nExit code: 0");
}

#[test]
fn a_command_runs_as_a_user_who_cannot_enter_the_login_folder() {
    let place = Place::new(Kind::Ssh);
    place
        .serve()
        .call("execute_command", json!({"command": "id -un", "user": "plain"}))
        .ok()
        .has("plain\nExit code: 0");
}
