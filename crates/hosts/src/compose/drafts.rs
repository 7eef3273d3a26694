//! Shows Compose files that are not saved yet.
//!
//! Compose reads `.env`, `env_file`, `include` and `extends` from disk, so no option can hand it drafts of
//! them all. It is run in a private mirror of the file system instead: the folders down to the stack's are real
//! and hold the drafts, and every other entry of those folders is a link to the original.

use std::collections::BTreeSet;

use quaymaster_model::files::path;
use quaymaster_model::stacks::{Draft, Profiles, Project, Verdict};
use quaymaster_model::{Code, Error, Result};
use quaymaster_text::quote::{printf, word};

use crate::Connection;

const NO_MIRROR: i32 = 90;

pub async fn config(host: &Connection, project: &Project, drafts: &[Draft], profiles: Profiles) -> Result<Verdict> {
    let folder = word(&project.folder);
    let (enter, root) = match drafts {
        [] => (format!("m=; cd {folder} || exit\n"), ""),
        _ => (mirror(&project.folder, drafts), "\"$m\""),
    };
    let name = if project.is_name_fixed { format!(" -p {}", word(&project.name)) } else { String::new() };
    let profiles = if profiles == Profiles::All { " --profile '*'" } else { "" };
    let script = format!(
        "{enter}{{ remarks=$(docker compose{name}{}{profiles} config --format json 2>&1 >&3); }} 3>&1; code=$?\n\
         printf '\\000%s\\000%s' \"$m\" \"$remarks\"; exit $code",
        project.file_options(root)
    );
    let output = host.ask_compose(&script).await?;
    let text = output.text();
    let [model, mirror, remarks] = text.splitn(3, '\0').collect::<Vec<_>>()[..] else {
        let message = format!("Compose could not be run in {}: {}", project.folder, text.trim());
        let next = if output.code == NO_MIRROR { "Make room in /tmp." } else { "Check the folder's permissions." };
        return Err(Error::new(Code::FileError, message, next));
    };
    let real = |text: &str| match mirror {
        "" => text.to_owned(),
        _ => text.replace(&format!("{mirror}/"), "/").replace(mirror, "/"),
    };
    let model = serde_json::from_str(&real(model)).ok().filter(|_| output.code == 0);
    Ok(Verdict { model, remarks: real(remarks) })
}

/// Shell text that makes the mirror at `$m`, and goes to the stack's folder in it.
fn mirror(folder: &str, drafts: &[Draft]) -> String {
    let mut folders = BTreeSet::from(["/"]);
    for mut at in drafts.iter().map(|draft| path::parent(&draft.path)).chain([folder]) {
        while folders.insert(at) {
            at = path::parent(at);
        }
    }
    let inside = |path: &str| format!("\"$m\"{}", word(path));
    let mut script = format!(
        "m=$(mktemp -d /dev/shm/.quaymaster-XXXXXX 2>/dev/null || mktemp -d /tmp/.quaymaster-XXXXXX) || exit {NO_MIRROR}\n\
         trap 'cd /; rm -rf \"$m\"' EXIT; trap exit HUP INT TERM PIPE; cd -P \"$m\" && m=$PWD\n\
         mkdir -p {} || exit {NO_MIRROR}\n",
        folders.iter().map(|folder| inside(folder)).collect::<Vec<_>>().join(" ")
    );
    // Drafts come before links, so that nothing is ever written through one.
    for draft in drafts {
        let bytes = draft.bytes.as_deref().unwrap_or_default();
        script += &format!("{} >{} || exit {NO_MIRROR}\n", printf(bytes), inside(&draft.path));
    }
    for folder in folders {
        let (entries, to) = (word(&path::join(folder, ".")).into_owned(), inside(folder));
        script += &format!(
            "find {entries} -mindepth 1 -maxdepth 1 -exec sh -c 'exec ln -s \"$@\" \"$0\"' {to} {{}} + 2>/dev/null\n"
        );
    }
    for draft in drafts.iter().filter(|draft| draft.bytes.is_none()) {
        script += &format!("rm {}\n", inside(&draft.path));
    }
    // Files may say `${PWD}`.
    script + &format!("cd {} || exit; PWD={}\n", inside(folder), word(folder))
}
