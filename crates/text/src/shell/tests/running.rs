//! Runs scripts and probes in real shells, on files that the tests make.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::*;

pub(super) const SHELLS: [&str; 3] = ["sh", "bash", "busybox sh"];

/// The output, if the script succeeds.
pub(super) fn run(shell: &str, script: &str, folder: &Path) -> Option<String> {
    let mut words = shell.split(' ');
    let mut command = Command::new(words.next().unwrap());
    let output = command.args(words).args(["-c", script]).current_dir(folder).stdin(Stdio::null()).output().unwrap();
    output.status.success().then(|| String::from_utf8(output.stdout).unwrap())
}

struct Folder(PathBuf);

impl Folder {
    fn new(name: &str) -> Folder {
        let root = std::env::temp_dir().canonicalize().unwrap().join(format!("judge-{name}-{}", std::process::id()));
        for (path, content) in [
            ("app/a.txt", "word a\n"),
            ("app/.env", "word secret\n"),
            ("app/.ssh/deploy", "word secret\n"),
            ("plain/b c.txt", "word b\n"),
        ] {
            fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
            fs::write(root.join(path), content).unwrap();
        }
        symlink("app/.env", root.join("link.log")).unwrap();
        symlink("app", root.join("door")).unwrap();
        Folder(root)
    }

    fn probe(&self, shell: &str, command: &str) -> Option<String> {
        let paths = run(shell, read(command).probe().unwrap(), &self.0)?;
        Some(paths.replace(&format!("{}/", self.0.display()), "").replace('\0', ";"))
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

#[test]
fn scripts_print_the_same_in_every_shell() {
    for (command, wanted) in [
        (r"echo 'a\nb'", "a\\nb\n"),
        (r"echo -e 'a\tb' c", "a\tb c\n"),
        ("echo -n a; echo -n /bi[n] b; echo", "a/bin b\n"),
        (r"printf '--- %s\n' a", "--- a\n"),
        ("[ a == a ] && ! false && echo \"$(echo a) $?\"", "a 0\n"),
        ("for a in 1 2; do echo x$a; done | tail -1", "x2\n"),
        ("echo a &>/dev/null; bash -c 'echo \"b  c\"'", "b  c\n"),
    ] {
        for shell in SHELLS {
            assert_eq!(run(shell, read(command).script(), "/".as_ref()).as_deref(), Some(wanted), "{shell}: {command}");
        }
    }
}

#[test]
fn the_probe_names_what_would_be_read() {
    let folder = Folder::new("probe");
    for (command, wanted) in [
        ("cat door/a.txt missing plain/*", Some("app/a.txt;plain/b c.txt;")),
        ("cat link.log", Some("app/.env;")),
        ("(cd door && wc <a.txt); cd plain; cat ../app/a.txt", Some("app/a.txt;app/a.txt;")),
        ("cd missing; cat app/a.txt", Some("app/a.txt;")),
        ("grep -r word plain", Some("plain;")),
        ("cut -c1-3 link.log", None),
        ("cat app/.[a-z]*", None),
        ("diff app plain", None),
        ("grep -r word app/.ssh", None),
        ("grep -R word .", None),
        ("cd /dev; cat zero", None),
    ] {
        for shell in SHELLS {
            assert_eq!(folder.probe(shell, command).as_deref(), wanted, "{shell}: {command}");
        }
    }
}

#[test]
fn a_search_skips_protected_files_or_is_not_proven() {
    let folder = Folder::new("search");
    let search = read("grep -rh --include='*' word app");
    assert_eq!(run("sh", search.script(), &folder.0).as_deref(), Some("word a\n"));

    fs::create_dir(folder.0.join("bin")).unwrap();
    run("sh", "ln -s \"$(command -v busybox)\" bin/grep && ln -s ../app/a.txt plain/link", &folder.0).unwrap();
    let with_busybox = |script: &str| run("sh", &format!("PATH=$PWD/bin:$PATH; {script}"), &folder.0);
    assert_eq!(with_busybox(search.probe().unwrap()), None);
    let plain = read("grep -rh 'word b' plain");
    assert!(with_busybox(plain.probe().unwrap()).unwrap().ends_with("/app/a.txt\0"));
    assert_eq!(with_busybox(plain.script()).as_deref(), Some("word b\n"));
}

#[test]
fn paths_in_a_container_are_resolved_there() {
    let folder = Folder::new("container");
    let docker = "docker() { shift 2; cd app && \"$@\"; }";
    let script = format!("{docker}\n{}", read("docker exec web cat a.txt").probe().unwrap());
    assert_eq!(run("sh", &script, &folder.0), Some(format!("container:{}/app/a.txt\0", folder.0.display())));
}

#[test]
fn git_shows_history_without_protected_files_or_drivers() {
    let folder = Folder::new("git");
    let commit = "git -c user.name=a -c user.email=a@demo.invalid commit -q --allow-empty -m";
    let setup =
        format!("git init -q && {commit} first && git add -f app && {commit} second && git config diff.external false");
    run("sh", &setup, &folder.0).unwrap();
    for command in ["git show", "git log -p", "git log -p app", "git diff HEAD~1..HEAD", "git show HEAD:app/a.txt"] {
        let shown = run("sh", read(command).script(), &folder.0).expect(command);
        assert!(shown.contains("word a") && !shown.contains("secret"), "{command}: {shown}");
    }
    assert!(run("sh", read("git log -p").script(), &folder.0).unwrap().contains("first"));
}
