//! Programs and statements that destroy data or stop the machine.

use super::words::{Term, after_flags, harms, has, listed, operands, removes, removes_unnamed};
use crate::shell::glob;
use crate::shell::verdict::{Danger, Kind};

const DISKS: &str = "/dev/sd*|/dev/vd*|/dev/xvd*|/dev/hd*|/dev/nvme*|/dev/mmcblk*|/dev/md*|/dev/mapper/*|/dev/disk/*";

pub(super) fn danger(name: &str, rest: &[Term]) -> Option<Danger> {
    if has(rest, "", "--help") || has(rest, "", "--version") {
        return None;
    }
    let targets = operands(rest, "");
    let verb = targets.first().map_or("", |verb| verb.text.as_str());
    let on = |what: &str, targets: &[&Term]| Some(harms(format!("{what} {}", listed(targets)).trim_end()));
    match name {
        "rm" | "unlink" => removes("deletes", Kind::Path, &targets),
        "shred" => removes("shreds", Kind::Path, &operands(rest, "-n -s")),
        "truncate" => removes("truncates", Kind::Path, &operands(rest, "-s -r --size --reference")),
        "dd" => {
            let output = |term: &Term| Some(Term { text: term.text.strip_prefix("of=")?.into(), ..*term });
            let target = rest.iter().filter_map(output).next_back().filter(|target| target.text != "/dev/null")?;
            removes("overwrites", Kind::Path, &[&target])
        }
        _ if glob::matches_any("mkfs|mkfs.*|mke2fs|mkswap|mkdosfs", name) => {
            on("formats", &operands(rest, "-t -L -b -m"))
        }
        "wipefs" | "blkdiscard" => on("wipes", &targets),
        "sgdisk" if has(rest, "Zzod", "--zap-all") => on("erases partitions of", &targets),
        "parted" if targets.iter().any(|term| ["rm", "mklabel"].contains(&term.text.as_str())) => {
            Some(harms("erases partitions"))
        }
        "cryptsetup" if ["luksFormat", "erase", "luksErase"].contains(&verb) => on("erases", &targets[1..]),
        "zfs" | "zpool" if verb == "destroy" => on("destroys", &targets[1..]),
        "zfs" if verb == "rollback" => on("discards everything since", &targets[1..]),
        "btrfs" if verb.starts_with("sub") && targets.get(1)?.text.starts_with("del") => {
            removes("deletes", Kind::Path, &targets[2..])
        }
        "lvremove" | "vgremove" | "pvremove" => on("destroys", &targets),
        "lvm" => danger(&rest.first().filter(|verb| verb.text != "lvm")?.text, &rest[1..]),
        "rsync" if rest.iter().any(|term| glob::matches_any("--del|--delete*|--remove-source-files", &term.text)) => {
            let is_trial = has(rest, "n", "--dry-run");
            (!is_trial).then(|| removes_unnamed("deletes files while it syncs", &[Kind::Path]))
        }
        "git" => git(after_flags(rest, "-C -c --git-dir --work-tree")),
        "shutdown" if has(rest, "ck", "--show") => None,
        "shutdown" if has(rest, "r", "--reboot") => power("reboot"),
        "reboot" | "poweroff" | "halt" | "shutdown" => power(name),
        "init" | "telinit" => power(verb),
        "systemctl" | "loginctl" if ["start", "isolate"].contains(&verb) => {
            targets.iter().find_map(|unit| power(unit.text.strip_suffix(".target")?))
        }
        "systemctl" | "loginctl" => power(&operands(rest, "-H -M -t -p -n --message --when").first()?.text),
        "dropdb" => on("drops the database", &operands(rest, "-U -h -p --username --host --port")),
        "mysqladmin" | "mariadb-admin" if targets.iter().any(|term| term.text == "drop") => {
            Some(harms("drops a database"))
        }
        "crontab" if has(rest, "r", "") => Some(harms("deletes the crontab")),
        "userdel" if has(rest, "r", "--remove") => Some(removes_unnamed("deletes a user's home folder", &[Kind::Path])),
        _ => None,
    }
}

fn power(action: &str) -> Option<Danger> {
    match action {
        "reboot" | "soft-reboot" | "kexec" | "6" => Some(harms("reboots the host")),
        "poweroff" | "halt" | "shutdown" | "0" => Some(harms("powers the host off")),
        _ => None,
    }
}

fn git(terms: &[Term]) -> Option<Danger> {
    let (verb, rest) = terms.split_first()?;
    let what = match verb.text.as_str() {
        "clean" if !has(rest, "n", "--dry-run") => "deletes untracked files",
        "reset" if has(rest, "", "--hard") => "discards uncommitted changes",
        _ => return None,
    };
    Some(removes_unnamed(what, &[Kind::Path]))
}

pub(super) fn redirection(operator: &str, target: &str) -> Option<Danger> {
    let is_disk = target.len() < 200 && glob::matches_any(DISKS, target);
    (operator.contains('>') && is_disk).then(|| harms(format!("overwrites {}", target.escape_debug())))
}

/// Looks at the whole command, since a statement can reach its client by a flag, a pipe or a document.
pub(super) fn statements(command: &str) -> Vec<Danger> {
    let upper = command.to_ascii_uppercase().replace("\\N", " ");
    let words = upper.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    let words: Vec<_> = words.chain([""]).collect();
    let what = |pair: &[&str; 2]| match *pair {
        ["DROP", "DATABASE" | "SCHEMA" | "KEYSPACE"] | ["DROPDATABASE", _] => Some("drops a database"),
        ["DROP", "TABLE"] => Some("drops a table"),
        ["TRUNCATE", _] => Some("empties a table"),
        ["FLUSHALL" | "FLUSHDB", _] => Some("deletes every key"),
        _ => None,
    };
    words.array_windows().filter_map(what).map(harms).collect()
}
