//! What of a service or a container bears on data and on the host's safety, in one form for both.

use std::collections::{BTreeMap, BTreeSet};

use quaymaster_model::docker::Blueprint;
use quaymaster_model::files::path;

use super::config::Service;
use crate::prelude::*;

const ENGINE_SOCKETS: [&str; 3] = ["/var/run/docker.sock", "/run/docker.sock", "/run/podman/podman.sock"];
/// Whoever can write in one of these, or above it, is root on the host.
const SYSTEM_PATHS: &str = "/etc/passwd /etc/shadow /etc/group /etc/sudoers /etc/sudoers.d /etc/crontab /etc/cron.d /etc/systemd \
    /etc/ssh /etc/pam.d /etc/profile.d /etc/init.d /etc/ld.so.preload /etc/docker/daemon.json /root/.ssh /root/.bashrc /boot /bin \
    /sbin /lib /usr/bin /usr/sbin /usr/lib /usr/local/bin /usr/local/sbin /var/lib/docker /var/spool/cron /dev/mem /proc/sys";
const DISKS: [&str; 8] =
    ["/dev/sd", "/dev/vd", "/dev/xvd", "/dev/nvme", "/dev/mmcblk", "/dev/md", "/dev/dm-", "/dev/mapper"];
const NOT_DATA: [&str; 7] = ["/dev", "/sys", "/proc", "/run", "/var/run", "/etc/localtime", "/etc/timezone"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum Source {
    #[strum(to_string = "volume {0}")]
    Volume(String),
    /// A container's has a name, and a service's has none yet.
    #[strum(to_string = "an anonymous volume")]
    Anonymous(Option<String>),
    #[strum(to_string = "{0}")]
    Bind(String),
}

#[derive(Clone)]
pub struct Mount {
    pub source: Source,
    pub is_writable: bool,
}

#[derive(Clone, Default)]
pub struct Shape {
    /// By their paths in the container.
    pub mounts: BTreeMap<String, Mount>,
    /// Paths of the host that it gets in other ways: as a secret, a config or a volume's device.
    pub indirect: Vec<Mount>,
    /// The ways in which it can take over the host.
    pub powers: BTreeSet<String>,
}

impl Mount {
    pub fn holds_data(&self) -> bool {
        let is_system =
            |at: &String| at.ends_with(".sock") || NOT_DATA.iter().any(|folder| path::is_within(at, folder));
        self.is_writable && !matches!(&self.source, Source::Bind(at) if is_system(at))
    }
}

impl Shape {
    pub fn of_service(service: Service<'_>) -> Self {
        let (mut shape, settings) = (Self::default(), service.settings);
        for mount in service.list("volumes") {
            let (named, is_writable) = (Service::text_of(&mount["source"]), mount["read_only"] != true);
            let source = match (mount["type"].as_str(), named) {
                (Some("bind"), Some(at)) => Source::Bind(at),
                (Some("volume"), None) => Source::Anonymous(None),
                (Some("volume"), Some(key)) => {
                    let volume = service.config.volume(&key);
                    let device = Service::text_of(&volume["driver_opts"]["device"]).filter(|at| at.starts_with('/'));
                    device.into_iter().for_each(|at| shape.reach(&at, is_writable));
                    Source::Volume(Service::text_of(&volume["name"]).unwrap_or(key))
                }
                _ => continue,
            };
            shape.mount(&Service::text_of(&mount["target"]).unwrap_or_default(), source, is_writable);
        }
        for file in service.injections().filter_map(|(_, source)| Service::text_of(&source["file"])) {
            shape.reach(&file, false);
        }
        let lenders = service.list("volumes_from").iter().filter_map(|it| it.as_str()?.strip_prefix("container:"));
        shape.powers.extend(lenders.map(|name| format!("every mount of container {name}")));
        shape.attach(
            service
                .list("devices")
                .iter()
                .filter_map(|it| it["source"].as_str().or_else(|| it.as_str()?.split(':').next())),
        );
        let hooks = service.list("post_start").iter().chain(service.list("pre_stop"));
        let is_privileged = [settings, &settings["build"]].into_iter().chain(hooks).any(|it| it["privileged"] == true);
        shape.grant(is_privileged, &settings["cap_add"], &settings["pid"]);
        shape.powers.extend((settings["use_api_socket"] == true).then(|| "the Docker socket".to_owned()));
        shape
            .powers
            .extend(settings["provider"]["type"].as_str().map(|program| format!("the host's program {program}")));
        shape
    }

    pub fn of_container(container: &Blueprint) -> Self {
        let (mut shape, host) = (Self::default(), &container.settings["HostConfig"]);
        let source = |name: &str| match name {
            _ if name.starts_with('/') => Source::Bind(name.to_owned()),
            _ if name.len() == 64 && name.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
                Source::Anonymous(Some(name.to_owned()))
            }
            _ => Source::Volume(name.to_owned()),
        };
        for bind in each(&host["Binds"]).filter_map(Value::as_str) {
            if let [name, target, options @ ..] = &bind.split(':').collect::<Vec<_>>()[..] {
                shape.mount(target, source(name), !options.iter().flat_map(|it| it.split(',')).any(|it| it == "ro"));
            }
        }
        for mount in each(&host["Mounts"]) {
            if let (Some(name), Some(target)) =
                (mount["Source"].as_str().filter(|it| !it.is_empty()), mount["Target"].as_str())
            {
                shape.mount(target, source(name), mount["ReadOnly"] != true);
            }
        }
        shape.attach(each(&host["Devices"]).filter_map(|device| device["PathOnHost"].as_str()));
        shape.grant(host["Privileged"] == true, &host["CapAdd"], &host["PidMode"]);
        shape
    }

    pub fn data(&self) -> impl Iterator<Item = (&str, &Source)> {
        self.mounts
            .iter()
            .filter(|(_, mount)| mount.holds_data())
            .map(|(target, mount)| (target.as_str(), &mount.source))
    }

    pub fn volumes(&self) -> impl Iterator<Item = &str> {
        self.mounts
            .values()
            .filter_map(|mount| if let Source::Volume(name) = &mount.source { Some(name.as_str()) } else { None })
    }

    fn mount(&mut self, target: &str, source: Source, is_writable: bool) {
        let source = if let Source::Bind(at) = source { Source::Bind(path::normal("/", &at)) } else { source };
        if let Source::Bind(at) = &source {
            self.powers.extend(power_of(at, is_writable));
        }
        self.mounts.insert(path::normal("/", target), Mount { source, is_writable });
    }

    /// Every path of the host that it can get at.
    pub fn binds(&self) -> impl Iterator<Item = (&str, &Mount)> {
        let all = self.mounts.values().chain(&self.indirect);
        all.filter_map(|mount| if let Source::Bind(at) = &mount.source { Some((at.as_str(), mount)) } else { None })
    }

    fn reach(&mut self, at: &str, is_writable: bool) {
        self.powers.extend(power_of(at, is_writable));
        self.indirect.push(Mount { source: Source::Bind(path::normal("/", at)), is_writable });
    }

    fn attach<'a>(&mut self, devices: impl Iterator<Item = &'a str>) {
        let is_disk = |at: &&str| {
            matches!(*at, "/dev" | "/dev/mem")
                || at.starts_with("/dev/disk")
                || DISKS.iter().any(|it| at.starts_with(it))
        };
        self.powers.extend(devices.filter(is_disk).map(|at| format!("the device {at}")));
    }

    fn grant(&mut self, is_privileged: bool, capabilities: &Value, process_namespace: &Value) {
        self.powers.extend(is_privileged.then(|| "privileged mode".to_owned()));
        self.powers.extend((process_namespace == "host").then(|| "the host's processes".to_owned()));
        let names = each(capabilities).filter_map(Value::as_str);
        let names = names.map(|name| name.to_uppercase().trim_start_matches("CAP_").to_owned());
        let mighty = names.filter(|name| ["ALL", "SYS_ADMIN", "SYS_MODULE", "SYS_RAWIO"].contains(&name.as_str()));
        self.powers.extend(mighty.map(|name| format!("the capability {name}")));
    }
}

/// A socket takes orders even through a read-only mount.
pub fn power_of(source: &str, is_writable: bool) -> Option<String> {
    let source = &path::normal("/", source);
    let is_socket = ["docker.sock", "podman.sock", "containerd.sock"].contains(&path::name(source));
    if source == "/" {
        Some("a mount of /".to_owned())
    } else if is_socket || ENGINE_SOCKETS.iter().any(|socket| path::is_within(socket, source)) {
        Some("the Docker socket".to_owned())
    } else {
        let mut system = SYSTEM_PATHS.split(' ');
        let is_system =
            system.any(|at| path::is_within(at, source) || path::is_within(source, at)) || path::name(source) == ".ssh";
        (is_writable && is_system).then(|| format!("write access to {source}"))
    }
}
