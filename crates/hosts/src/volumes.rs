//! A volume's bytes, moved by a helper container on its host. None of them passes through Quaymaster.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use quaymaster_model::docker::{ApiPath, Archive};
use quaymaster_model::files::path;
use quaymaster_model::place::{Place, User};
use quaymaster_model::storage::{Lease, VOLUME_FOLDER};
use quaymaster_model::{Changed, Code, Error, Host, Result};
use quaymaster_text::{quote, units};
use serde_json::{Value, json};

use crate::Connection;
use crate::helper::{Helper, HelperSpec};
use crate::images::Progress;
use crate::shell::Manner;

const CAPABILITIES: [&str; 5] = ["CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "MKNOD"];
const DEADLINE: Duration = Duration::from_hours(24);
/// The exit code of a script that has changed nothing.
const UNTOUCHED: i32 = 3;

/// An archive inside the volume would go with it at a restore.
const APART: &str = r#"cd /archives || exit 3
find /volume -type d -inum "$(stat -c %i .)" | while read -r it; do [ ! "$it" -ef . ] || exit 1; done || { echo "the archive would lie inside the volume"; exit 3; }"#;
/// An archive takes its name only when it is whole.
const ARCHIVE: &str = r#"[ -e "$file" ] && { [ "$resumed" ] && exit; echo "it exists already"; exit 3; }
[ -z "$owner" ] || [ "$(ls -A)" ] || [ "$(stat -c %u .)" != 0 ] || [ "${outside##*/}" != .backups ] || chown "$owner" .
umask 077; part=".$file.part"
tar -c"$z"f "$part" --numeric-owner -C /volume . && { [ -z "$owner" ] || chown "$owner" "$part"; } && sync "$part" 2>/dev/null
[ $? = 0 ] && mv "$part" "$file" || { rm -f "$part"; exit 3; }"#;
/// All of the archive is read before anything is deleted.
const RESTORE: &str = r#"[ -f "$file" ] || { echo "there is no such file"; exit 3; }
read_it() { if [ "$z" ]; then gunzip -c "$file"; else cat "$file"; fi; }
entries=$(read_it | { tar -tf - && cat >/dev/null; } | wc -l) && [ "$entries" != 0 ] &&
    { [ "$z" ] || [ "$(tail -c 1024 "$file" | tr -d '\0' | wc -c)" = 0 ]; } || { echo "it is no whole tar archive"; exit 3; }
find /volume -mindepth 1 -maxdepth 1 -exec rm -rf {} + && read_it | { tar -xpf - --numeric-owner -C /volume && cat >/dev/null; } && sync"#;
const COPY: &str =
    "cp -a /volume/. /copy/ && chown $(stat -c %u:%g /volume) /copy && chmod $(stat -c %a /volume) /copy";

fn mount(volume: &str, target: &str, is_read_only: bool) -> Value {
    json!({ "Type": "volume", "Source": volume, "Target": target, "ReadOnly": is_read_only, "VolumeOptions": { "NoCopy": true } })
}

fn variables(archive: &Archive) -> String {
    let is_packed = archive.path.ends_with(".gz") || archive.path.ends_with(".tgz");
    format!("file={} z={}", quote::word(path::name(&archive.path)), if is_packed { "z" } else { "" })
}

struct Opened<'a> {
    host: &'a Connection,
    helper: Arc<Helper>,
}

#[async_trait]
impl Lease for Opened<'_> {
    fn place(&self) -> Place {
        self.helper.place(User::Default)
    }

    async fn end(self: Box<Self>) {
        self.host.dismiss(self.helper).await;
    }
}

impl Connection {
    pub(crate) async fn lease_volume(&self, name: &str, may_pull: bool) -> Result<Box<dyn Lease + '_>> {
        let access = json!({ "Mounts": [mount(name, VOLUME_FOLDER, true)], "CapAdd": ["DAC_OVERRIDE"] });
        let helper = self.helper(HelperSpec { access, is_kept: false, may_pull }).await?;
        Ok(Box::new(Opened { host: self, helper }))
    }

    /// The archive belongs to the login user, where there is one, and only they can read it.
    pub async fn archive_volume(&self, archive: &Archive, resumed: bool, progress: Progress<'_>) -> Result<()> {
        self.require_volume(&archive.volume).await?;
        let owner = self.query(&Place::host(User::Default), "echo $(id -u):$(id -g)").await;
        let owner = owner.map(|said| said.text().trim().to_owned()).unwrap_or_default();
        let folder = path::parent(&archive.path);
        let access = json!({ "Mounts": [mount(&archive.volume, VOLUME_FOLDER, true)], "Binds": [format!("{folder}:/archives")] });
        let (owner, outside, resumed) = (quote::word(&owner), quote::word(folder), if resumed { "1" } else { "" });
        let script =
            format!("{} owner={owner} outside={outside} resumed={resumed}\n{APART}\n{ARCHIVE}", variables(archive));
        let gauge = format!("/archives/.{}.part", path::name(&archive.path));
        self.work(access, &script, &gauge, &format!("archive volume {} to {}", archive.volume, archive.path), progress)
            .await
    }

    pub async fn restore_volume(&self, archive: &Archive, progress: Progress<'_>) -> Result<()> {
        let folder =
            json!({ "Type": "bind", "Source": path::parent(&archive.path), "Target": "/archives", "ReadOnly": true });
        let access = json!({ "Mounts": [mount(&archive.volume, VOLUME_FOLDER, false), folder] });
        let deed = format!("restore volume {} from {}", archive.volume, archive.path);
        self.work(access, &format!("{}\n{APART}\n{RESTORE}", variables(archive)), VOLUME_FOLDER, &deed, progress).await
    }

    pub async fn copy_volume(&self, from: &str, to: &str, progress: Progress<'_>) -> Result<()> {
        self.require_volume(from).await?;
        let access = json!({ "Mounts": [mount(from, VOLUME_FOLDER, true), mount(to, "/copy", false)] });
        self.work(access, COPY, "/copy", &format!("copy volume {from} into {to}"), progress).await
    }

    /// The engine goes on writing to the same file.
    pub async fn empty_log(&self, file: &str) -> Result<()> {
        let access = json!({ "Mounts": [{ "Type": "bind", "Source": file, "Target": "/log" }] });
        self.work(access, ": >/log", "/none", "empty the log", &drop).await
    }

    /// Mounting one that is gone would make it anew, empty.
    async fn require_volume(&self, name: &str) -> Result<()> {
        self.get(&ApiPath::new(["volumes", name])).await.map(drop)
    }

    /// `gauge` is the path whose size tells how far it has come.
    async fn work(
        &self,
        mut access: Value,
        script: &str,
        gauge: &str,
        deed: &str,
        progress: Progress<'_>,
    ) -> Result<()> {
        access["CapAdd"] = json!(CAPABILITIES);
        let helper = self.helper(HelperSpec { access, is_kept: false, may_pull: true }).await?;
        let script = format!(
            "set -o pipefail; while sleep 2; do du -sk {} 2>/dev/null; done & gauge=$!\n\
             said=$(exec 2>&1\n{script}\n); code=$?; kill $gauge; printf '!%.600s\\n' \"$said\"; exit $code",
            quote::word(gauge)
        );
        let following = async {
            let (mut running, mut said) =
                (self.start(&helper.place(User::Default), &script, Manner::Abortable).await?, String::new());
            while let Some(chunk) = running.next_patiently().await? {
                let text = String::from_utf8_lossy(&chunk);
                match text.split_whitespace().next().and_then(|size| size.parse::<u64>().ok()) {
                    Some(size) if said.is_empty() && !text.contains('!') => {
                        progress(format!("{deed}: {}", units::bytes(size << 10)))
                    }
                    _ => said += &text,
                }
            }
            Ok((running.code(), said))
        };
        let ended = self.docker()?.within(DEADLINE, following).await;
        self.dismiss(helper).await;
        let (code, said) = ended?;
        if code == Some(0) {
            return Ok(());
        }
        let cause = said.split_once('!').map_or("", |(_, cause)| cause).trim().replace('\n', "; ");
        let kind = if cause.contains("No space") { Code::DiskFull } else { Code::FileError };
        let changed = if code == Some(UNTOUCHED) { Changed::No } else { Changed::Yes };
        Err(Error::new(kind, format!("Cannot {deed}: {cause}."), "Mend that, then try again.").changed(changed))
    }
}
