//! The docs' examples and links, and the packages' metadata.

use std::path::{Path, PathBuf};

use crate::support::spare::Spare;
use crate::support::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn pages() -> Vec<(PathBuf, String)> {
    let docs = std::fs::read_dir(format!("{ROOT}/docs")).unwrap().map(|entry| entry.unwrap().path());
    let all = docs
        .filter(|path| path.extension().unwrap() == "md")
        .chain(["README.md", "llms.txt"].map(|name| Path::new(ROOT).join(name)));
    all.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

fn run(user: &User, script: &str) -> Reply {
    let script = format!("quaymaster() {{ {} \"$@\"; }}\n{script}", env!("CARGO_BIN_EXE_quaymaster"));
    Reply::of_process(user.program("bash").args(["-ec", &script]).output().unwrap())
}

#[test]
fn getting_started_works_as_it_is_written() {
    let spare = Spare::docker();
    spare.engine().docker(&["tag", "lab/busybox", "busybox:1.37.0"]);
    let script: String = blocks(include_str!("../docs/start.md"), "sh").collect();
    run(&User::on(spare.engine()), &script)
        .ok()
        .has("state: succeeded")
        .has("outcome: ok")
        .has("healthy")
        .has("claude mcp add");
}

/// What the examples take a reader to have.
const FURNISH: &str = r#"
docker tag lab/busybox busybox:1.37.0
docker tag lab/busybox wiki:2
docker run -d --init --name wiki -v /data lab/busybox sleep 900
services='services: {app: &app {image: lab/busybox, command: sleep 900, init: true}, db: {<<: *app, command: httpd -f}}'
quaymaster call create_stack name=shop compose="$services" deploy=true --yes
"#;

/// A line that needs a terminal, a Dockhand or a plan that waits is run by the tests of that subject.
#[test]
fn every_other_example_works() {
    let (spare, mut count) = (Spare::docker(), 0);
    let key = lab::path("ssh/id_ed25519").display().to_string();
    let user = User::on(spare.engine()).with("QUAYMASTER_STACKS_DIR", "~/stacks").with("QUAYMASTER_SSH_KEY", &key);
    let nas = format!("ops@{}", lab::variable("QM_LAB_MODERN"));
    let served = User::new().serve_http(&[]);
    user.write("compose.yaml", "services: {app: {image: lab/busybox, command: sleep 900, init: true}}\n");
    run(&user, FURNISH).ok();
    for (_, page) in pages().into_iter().filter(|(path, _)| !path.ends_with("start.md")) {
        let lines = blocks(&page, "sh").flat_map(str::lines).filter(|line| line.starts_with("quaymaster "));
        for line in lines.filter(|line| {
            !["serve", "password", "approve", "deny", "environmentId"].iter().any(|it| line.contains(it))
        }) {
            let line = line.replace("me@nas.example", &nas).replace("admin@nas.example", &nas);
            let line = line.replace("https://wiki.example", &served.url);
            match run(&user, &line) {
                // No registry has its images.
                reply if line.contains("action=update") => drop(reply.previews()),
                reply if reply.exit_code == Some(3) => drop(run(&user, &format!("{line} --yes")).succeeded()),
                reply => assert!(!reply.failed, "{line}\n{}", reply.text),
            }
            count += 1;
        }
        for settings in blocks(&page, "toml") {
            User::new().with_settings(settings).run(&["tools", "logs"]).ok();
        }
    }
    assert!(count > 18);
}

#[test]
fn every_link_leads_to_a_page_and_a_heading() {
    for (path, page) in pages() {
        for link in
            page.split("](").skip(1).filter_map(|rest| rest.split(')').next()).filter(|link| !link.contains("://"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_heading = || {
                let text = std::fs::read_to_string(&target).unwrap().to_lowercase().replace(['`', ',', '\'', '.'], "");
                text.lines().any(|line| {
                    line.starts_with('#') && line.trim_start_matches('#').trim().replace(' ', "-") == anchor
                })
            };
            assert!(target.exists() && (anchor.is_empty() || has_heading()), "{}: {link}", path.display());
        }
    }
}

#[test]
fn the_packages_have_the_version_and_what_they_call_works() {
    let [server, bundle]: [Value; 2] =
        [include_str!("../packaging/server.json"), include_str!("../packaging/manifest.json")]
            .map(|text| serde_json::from_str(text).unwrap());
    assert_eq!(
        [&server["version"], &server["packages"][0]["version"], &bundle["version"]],
        [env!("CARGO_PKG_VERSION"); 3]
    );
    run(&User::new(), "source <(quaymaster completions bash); complete -p quaymaster").ok();

    let user = User::new().with("MCP_ALLOWED_HOSTS", "nas.example");
    let mut served = user.serve_http(&[]);
    let health = format!("MCP_PORT={} quaymaster health", served.url.rsplit(':').next().unwrap());
    run(&user, &health).ok();
    served.stop();
    run(&user, &health).fails("web_unavailable");
}
