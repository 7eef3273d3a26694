//! Reads the files of every stack with one program, however many there are.

use std::io::Read;

use quaymaster_model::place::{Place, User};
use quaymaster_model::stacks::{DEFAULT_FILES, OVERRIDE_FILES, Survey, Surveyed};
use quaymaster_model::{Code, Error, Result};
use quaymaster_text::{dotenv, quote};

use crate::Connection;

/// Each record is a letter and a path: the Home of new stacks, `W` if it can be written, a Directory in a
/// stacks folder, a File. An empty one ends them, and a tar archive of the files that can be read follows.
const SCRIPT: &str = r#"exec 2>/dev/null; list=
file() {
    [ -f "$1" ] || return 0
    printf 'F%s\000' "$1"
    [ -r "$1" ] && n=$((n + 1)) && eval "f$n=.\$1" && list="$list \"\$f$n\""
}
folder() { for name in $names; do file "${1%/}/$name"; done; }
absolute() { case $1 in /*) a=${1%/} ;; *) a=$PWD/${1#./}; a=${a%/} ;; esac; }
stacks() { absolute "$1"; for one in "$a"/*/; do [ -d "$one" ] && printf 'D%s\000' "${one%/}" && folder "$one"; done; }
home() {
    absolute "$1"; printf 'H%s\000' "${a:-/}"
    while [ ! -e "$a/" ] && [ "$a" ]; do a=${a%/*}; done
    [ -w "$a/" ] && printf 'W\000'
}
"#;
const END: &str = "printf '\\000'; [ -z \"$list\" ] || { cd / && eval \"tar -chf - $list\"; }; exit 0";

pub async fn read(host: &Connection, folders: &[&str], files: &[&str]) -> Result<Survey> {
    let names = [&DEFAULT_FILES[..], &OVERRIDE_FILES, &[".env"]].concat().join(" ");
    let roots = &host.settings.stacks_dirs;
    let calls = (roots.iter().take(1).map(|root| ("home", root.as_str())))
        .chain(roots.iter().map(|root| ("stacks", root.as_str())))
        .chain(folders.iter().map(|&folder| ("folder", folder)))
        .chain(files.iter().map(|&file| ("file", file)));
    let calls: String = calls.map(|(function, path)| format!("{function} {}\n", quote::path(path))).collect();
    let output = host.query(&Place::host(User::Docker), &format!("{SCRIPT}n=0 names='{names}'\n{calls}{END}")).await?;

    let end = memchr::memmem::find(&output.bytes, b"\0\0").unwrap_or_default();
    let mut survey = Survey::default();
    for record in String::from_utf8_lossy(&output.bytes[..end]).split('\0') {
        match record.split_at_checked(1) {
            Some(("H", path)) => survey.home = path.to_owned(),
            Some(("W", _)) => survey.is_home_writable = true,
            Some(("D", path)) => survey.folders.push(path.to_owned()),
            Some(("F", path)) => drop(survey.files.insert(path.to_owned(), None)),
            _ => {}
        }
    }
    unpack(output.bytes.get(end + 2..).unwrap_or_default(), &mut survey).map_err(|cause| {
        let message = format!("The stacks' files on {} could not be read: {cause}.", host.settings.name);
        Error::new(Code::FileError, message, "Try again, and check that the host has `tar`.")
    })?;
    let env_files =
        survey.files.iter().filter(|(path, _)| path.ends_with(".env")).filter_map(|(_, file)| file.as_ref());
    host.learner.vault.learn(env_files.flat_map(|file| dotenv::secrets(&String::from_utf8_lossy(&file.bytes))));
    Ok(survey)
}

fn unpack(archive: &[u8], survey: &mut Survey) -> std::io::Result<()> {
    let absolute = |name: &[u8]| format!("/{}", String::from_utf8_lossy(name).trim_start_matches("./"));
    for entry in tar::Archive::new(archive).entries()? {
        let mut entry = entry?;
        let path = absolute(&entry.path_bytes());
        // A file that was named twice comes as a link the second time.
        let file = match entry.link_name_bytes() {
            Some(first) => survey.file(&absolute(&first)).cloned(),
            None => {
                let mut bytes = Vec::new();
                entry.read_to_end(&mut bytes)?;
                Some(Surveyed { bytes: bytes.into(), modified: entry.header().mtime()?.cast_signed() })
            }
        };
        survey.files.insert(path, file);
    }
    Ok(())
}
