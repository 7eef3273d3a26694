//! Decides how a change reaches a container's files, or why it cannot.

use quaymaster_model::docker::{Container, ContainerState};
use quaymaster_model::files::{Change, FileChange, Kind, path};
use quaymaster_model::{Code, Error, Result};
use serde_json::{Value, json};

use super::resolve::unseen_folders;
use crate::helper::HelperSpec;

const CAPABILITIES: [&str; 4] = ["CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID"];
const FIRST_PROCESS_ROOT: &str = "/proc/1/root";
const MOUNTS_ROOT: &str = "/target";
const ENGINE_FILES: [&str; 3] = ["/etc/hosts", "/etc/hostname", "/etc/resolv.conf"];

pub enum Route {
    /// The helper finds the container's `/` at `root`.
    Helper { spec: HelperSpec, root: &'static str },
    /// It can add and replace files, but never take one away.
    Upload,
}

pub fn route(container: &Container, step: &FileChange) -> Result<Route> {
    let moved = if let Change::Move { from, .. } = &step.change { Some(from.as_str()) } else { None };
    let paths: Vec<&str> = moved.into_iter().chain([step.path.as_str()]).collect();
    paths.iter().try_for_each(|at| refuse_read_only(container, at))?;
    let is_removed = matches!(
        step.change,
        Change::Delete(_) | Change::Move { replaces: Some(_), .. } | Change::Copy { replaces: Some(_), .. }
    );
    moved
        .into_iter()
        .chain(is_removed.then_some(step.path.as_str()))
        .try_for_each(|at| refuse_mount_point(container, at))?;

    let helper = |access, root, is_kept| Route::Helper { spec: HelperSpec { access, is_kept, may_pull: true }, root };
    let is_alive = matches!(container.state(), ContainerState::Running | ContainerState::Paused);
    // Where processes are shared, the first one is the host's or another container's.
    if is_alive && matches!(container.text("/HostConfig/PidMode"), None | Some("private")) {
        let capabilities = [&CAPABILITIES[..], &["SYS_PTRACE"]].concat();
        let mut access = access(container, &capabilities);
        access["PidMode"] = json!(format!("container:{}", container.id));
        return Ok(helper(access, FIRST_PROCESS_ROOT, true));
    }
    if let Some(mut mounts) = paths.iter().map(|at| mount_of(container, at)).collect::<Option<Vec<_>>>() {
        mounts.dedup();
        let mut access = access(container, &CAPABILITIES);
        access["Mounts"] = mounts.into_iter().map(|mount| lend(container, mount)).collect();
        return Ok(helper(access, MOUNTS_ROOT, false));
    }
    if ENGINE_FILES.contains(&step.path.as_str()) {
        let message = format!("Docker writes {} itself whenever container {} starts.", step.path, container.name());
        return Err(Error::new(
            Code::FileError,
            message,
            "Change the container's hostname, dns or extra_hosts instead.",
        ));
    }
    match &step.change {
        Change::Copy { replaces: Some(old), .. } if old.kind == Kind::Folder => Err(cannot_remove(container, step)),
        Change::Write { after: None, .. }
        | Change::Move { .. }
        | Change::Delete(_)
        | Change::Rmdir { is_parent: false } => Err(cannot_remove(container, step)),
        _ => Ok(Route::Upload),
    }
}

fn cannot_remove(container: &Container, step: &FileChange) -> Error {
    let (state, next) = match container.state() {
        ContainerState::Running | ContainerState::Paused => {
            ("shares its processes and can run no shell", "Overwrite the file instead, or recreate the container.")
        }
        _ => ("is not running", "Start it with container_action first, or overwrite the file instead."),
    };
    let message = format!("Cannot {step}: it {state}, so nothing outside its volumes and bind mounts can be removed.");
    Error::new(Code::NotRunning, message, next)
}

fn access(container: &Container, capabilities: &[&str]) -> Value {
    let (groups, users) = (container.at("/HostConfig/GroupAdd"), container.at("/HostConfig/UsernsMode"));
    json!({ "CapAdd": capabilities, "GroupAdd": groups, "UsernsMode": users })
}

fn destination(mount: &Value) -> Option<&str> {
    mount["Destination"].as_str()
}

/// The innermost one that holds the path.
fn mount_of<'a>(container: &'a Container, at: &str) -> Option<&'a Value> {
    let holds = |mount: &&Value| destination(mount).is_some_and(|folder| path::is_within(at, folder));
    container.list("/Mounts").iter().filter(holds).max_by_key(|mount| destination(mount).map(str::len))
}

/// A volume is named, where `VolumesFrom` would let the helper's removal take an anonymous one with it.
fn lend(container: &Container, mount: &Value) -> Value {
    let target = format!("{MOUNTS_ROOT}{}", destination(mount).unwrap_or_default());
    if mount["Type"] != "volume" {
        return json!({ "Type": "bind", "Source": mount["Source"], "Target": target });
    }
    let asked = container.list("/HostConfig/Mounts").iter().find(|asked| asked["Target"] == mount["Destination"]);
    let options = json!({ "NoCopy": true, "Subpath": asked.map(|asked| &asked["VolumeOptions"]["Subpath"]) });
    json!({ "Type": "volume", "Source": mount["Name"], "Target": target, "VolumeOptions": options })
}

fn refuse_read_only(container: &Container, at: &str) -> Result<()> {
    let (what, next) = match mount_of(container, at) {
        Some(mount) if mount["RW"] == false => ("a read-only mount", "Change it where the mount comes from."),
        None if container.flag("/HostConfig/ReadonlyRootfs") => {
            ("the read-only root file system", "Use a path in a volume, or change the image.")
        }
        _ => return Ok(()),
    };
    Err(Error::new(Code::FileError, format!("{at} is in {what} of container {}.", container.name()), next))
}

fn refuse_mount_point(container: &Container, at: &str) -> Result<()> {
    let mut points = container.list("/Mounts").iter().filter_map(destination).chain(unseen_folders(container));
    points.find(|point| path::is_within(point, at)).map_or(Ok(()), |point| {
        let message = format!(
            "{point} is a mount point in container {}, so {at} cannot be removed or replaced.",
            container.name()
        );
        Err(Error::new(Code::FileError, message, "Name something inside it, or change a file with file_write."))
    })
}
