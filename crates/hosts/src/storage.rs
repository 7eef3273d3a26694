//! How full a place's file systems are, and who owns what on them.

use std::collections::{HashMap, HashSet};

use async_trait::async_trait;
use quaymaster_model::docker::Container;
use quaymaster_model::files::{Kind, path};
use quaymaster_model::network::Network;
use quaymaster_model::place::{Place, User};
use quaymaster_model::storage::{FileSystem, Lease, Measure, Room, Sample, Storage};
use quaymaster_model::{ContainerId, Result};
use quaymaster_text::quote;
use serde_json::json;

use crate::Connection;
use crate::helper::HelperSpec;
use crate::system::facts::disk;

/// `df` hangs on a dead network mount, and `du` can take minutes.
const BRIEFLY: &str = r#"exec 2>/dev/null; export LC_ALL=C
briefly() { if command -v timeout >/dev/null; then timeout 3 "$@"; else "$@"; fi; }"#;
const FILE_SYSTEMS: &str =
    r"briefly df -Pk || briefly df -Pkl; printf '\000'; briefly df -Pi; printf '\000'; cat /proc/mounts";
/// Prints a letter for each path, then `stat` of them all. A path counts as gone only if the nearest folder above it
/// that exists can be looked into.
const SAMPLES: &str = r#"exec 2>/dev/null
for path; do
    if [ -d "$path" ]; then
        mark=e; [ -r "$path" ] && [ -x "$path" ] || mark=f
        for entry in "$path"/* "$path"/.[!.]*; do [ -e "$entry" ] || [ -L "$entry" ] && mark=f && break; done
    elif [ -e "$path" ]; then mark=f
    else
        above=${path%/*}; while [ "$above" ] && [ ! -e "$above" ]; do above=${above%/*}; done
        mark=?; [ -x "$above/" ] && mark=g
    fi
    printf %s "$mark"
done
echo; stat -L -c '%f %u %g %s %n' "$@""#;
const MOST_BIGGEST: usize = 3;

#[async_trait]
impl Storage for Connection {
    async fn file_systems(&self, place: &Place) -> Result<Vec<FileSystem>> {
        let output = self.query(place, &format!("{BRIEFLY}\n{FILE_SYSTEMS}")).await?;
        let text = output.text();
        let [bytes, inodes, mounts] = text.splitn(3, '\0').collect::<Vec<_>>()[..] else { return Ok(Vec::new()) };
        let read_only: HashSet<String> = mounts.lines().filter_map(read_only_mount).collect();
        let rooms = |table: &str, unit: u64| -> Vec<(String, Room)> {
            let disks = table.lines().filter_map(disk).map(|(_, it)| it).filter(|it| it.size_bytes > 0);
            disks
                .map(|it| {
                    let (size, free) = (it.size_bytes / unit, it.free_bytes / unit);
                    (it.mount, Room { size, free, used_percent: it.used_percent })
                })
                .collect()
        };
        let inodes: HashMap<String, Room> = rooms(inodes, 1024).into_iter().collect();
        let mut seen = HashSet::new();
        let writable =
            rooms(bytes, 1).into_iter().filter(|(mount, _)| !read_only.contains(mount) && seen.insert(mount.clone()));
        Ok(writable.map(|(mount, bytes)| FileSystem { inodes: inodes.get(&mount).copied(), mount, bytes }).collect())
    }

    async fn biggest(&self, place: &Place, mount: &str, measure: Measure) -> Result<Vec<(String, u64)>> {
        let top = quote::path(mount);
        let (count, unit) = match measure {
            Measure::Bytes => (format!("briefly du -xak {top}"), 1024),
            Measure::Inodes => (format!("briefly find {top}/ -xdev | sed 's,/[^/]*$,,' | sort | uniq -c"), 1),
        };
        let output = self.query(place, &format!("{BRIEFLY}\n{count} | sort -rn | head -n 80")).await?;
        let entry = |line: &str| {
            let (count, at) = line.trim_start().split_once(['\t', ' '])?;
            Some((path::normal("/", at), count.parse::<u64>().ok()?.saturating_mul(unit)))
        };
        let all: Vec<(String, u64)> = output.text().lines().filter_map(entry).collect();
        let mut chosen: Vec<(String, u64)> = Vec::new();
        for (at, count) in &all {
            // A folder that is mostly one thing stands aside for that thing.
            let is_passed_on = measure == Measure::Bytes
                && (at == mount
                    || all.iter().any(|(inner, part)| inner != at && path::is_within(inner, at) && part * 2 > *count));
            let is_counted = measure == Measure::Bytes && chosen.iter().any(|(outer, _)| path::is_within(at, outer));
            if !is_passed_on && !is_counted && chosen.len() < MOST_BIGGEST && *count > 0 {
                chosen.push((at.clone(), *count));
            }
        }
        Ok(chosen)
    }

    async fn samples(&self, paths: &[&str]) -> Result<HashMap<String, Option<Sample>>> {
        self.samples_at(&Place::host(User::Docker), paths).await
    }

    async fn sample_in(&self, container: &ContainerId, path: &str) -> Result<Option<Sample>> {
        self.sample_archive(container, path).await
    }

    async fn open_volume(&self, name: &str, may_pull: bool) -> Result<Box<dyn Lease + '_>> {
        self.lease_volume(name, may_pull).await
    }

    async fn log_sizes(&self, containers: &[&Container]) -> Result<HashMap<ContainerId, u64>> {
        let files: Vec<&str> = containers.iter().filter_map(|one| one.text("/LogPath")).collect();
        let Some(first) = files.first() else { return Ok(HashMap::new()) };
        let mut found = if self.shares_engines_view().await { self.samples(&files).await? } else { HashMap::new() };
        if found.is_empty() {
            // The engine's folder is root's alone.
            let folder = path::parent(path::parent(first));
            let options = json!({ "NonRecursive": true });
            let mount =
                json!({ "Type": "bind", "Source": folder, "Target": folder, "ReadOnly": true, "BindOptions": options });
            let helper = self
                .helper(HelperSpec { access: json!({ "Mounts": [mount] }), is_kept: false, may_pull: false })
                .await?;
            let seen = self.samples_at(&helper.place(User::Default), &files).await;
            self.dismiss(helper).await;
            found = seen?;
        }
        let size = |one: &&Container| Some((one.id.clone(), found.get(one.text("/LogPath")?)?.as_ref()?.size));
        Ok(containers.iter().filter_map(size).collect())
    }
}

impl Connection {
    async fn samples_at(&self, place: &Place, paths: &[&str]) -> Result<HashMap<String, Option<Sample>>> {
        if paths.is_empty() {
            return Ok(HashMap::new());
        }
        let output = self.query(place, &format!("set -- {}\n{SAMPLES}", quote::words(paths.iter().copied()))).await?;
        let text = output.text();
        let (marks, stats) = text.split_once('\n').unwrap_or_default();
        let stats: HashMap<&str, Sample> = stats.lines().filter_map(stat).collect();
        let sample = |(at, mark): (&&str, char)| match mark {
            'g' => Some(((*at).to_owned(), None)),
            _ => Some(((*at).to_owned(), Some(Sample { is_empty_folder: mark == 'e', ..stats.get(at)?.clone() }))),
        };
        Ok(paths.iter().zip(marks.chars()).filter_map(sample).collect())
    }
}

fn stat(line: &str) -> Option<(&str, Sample)> {
    let [raw, user, group, size, at] = line.splitn(5, ' ').collect::<Vec<_>>()[..] else { return None };
    let raw = u32::from_str_radix(raw, 16).ok()?;
    let kind = match raw & 0o170_000 {
        0o100_000 => Kind::File,
        0o040_000 => Kind::Folder,
        _ => Kind::Special,
    };
    let (user, group, size) = (user.parse().ok()?, group.parse().ok()?, size.parse().ok()?);
    Some((at, Sample { kind, user, group, mode: raw & 0o7777, size, is_empty_folder: false, head: Vec::new() }))
}

/// An image such as a snap is always full.
fn read_only_mount(line: &str) -> Option<String> {
    let [_, mount, _, options, ..] = line.split(' ').collect::<Vec<_>>()[..] else { return None };
    options.split(',').any(|option| option == "ro").then(|| mount.replace(r"\040", " "))
}
