//! Resolves a path inside a container a name at a time, as the engine tells only of a link at a path's end.

use quaymaster_model::docker::Container;
use quaymaster_model::files::{Kind, Links, path};
use quaymaster_model::{Code, Error, Result};

use super::read::ArchiveFiles;
use crate::docker::PathStat;
use crate::files::locate::{self, Resolved};

const MOST_LINKS: usize = 40;
const FOLDER_BIT: u32 = 1 << 31;
const LINK_BIT: u32 = 1 << 27;
/// A device, a FIFO, a socket, a character device, and anything else.
const SPECIAL_BITS: u32 = 1 << 26 | 1 << 25 | 1 << 24 | 1 << 21 | 1 << 19;

impl ArchiveFiles<'_> {
    pub(super) async fn resolve(&self, given: &str, links: Links) -> Result<Resolved<'static>> {
        locate::check(given)?;
        let whole = match locate::below_home(given) {
            Some(rest) => self.account().await?.home + rest,
            None if given.starts_with('/') => given.to_owned(),
            None => path::join(self.folder.unwrap_or("/"), given),
        };
        let mut left: Vec<String> = names_last_first(&whole).collect();
        let (mut at, mut kind, mut followed) = ("/".to_owned(), Some(Kind::Folder), 0);
        while let Some(name) = left.pop() {
            if kind != Some(Kind::Folder) {
                return Err(locate::not_a_folder(given));
            }
            if name == ".." {
                at = path::parent(&at).to_owned();
                continue;
            }
            at = path::join(&at, &name);
            refuse_unseen(&self.container, &at)?;
            let Some(stat) = self.stat(&at).await? else {
                kind = None;
                break;
            };
            kind = Some(kind_of(&stat));
            if kind == Some(Kind::Link) && (links == Links::Follow || !left.is_empty()) {
                followed += 1;
                if followed > MOST_LINKS {
                    return Err(locate::link_loop(given));
                }
                left.extend(names_last_first(&stat.link_target));
                (at, kind) = ("/".to_owned(), Some(Kind::Folder));
            }
        }
        let (path, missing_parents) = locate::descend(at, left.iter().rev().map(String::as_str))?;
        Ok(Resolved { path, kind, missing_parents, rest: &[] })
    }

    /// The answer to a HEAD request has no body, so the engine's reason is lost.
    async fn stat(&self, at: &str) -> Result<Option<PathStat>> {
        self.host.docker()?.stat(&self.container.id, at).await.map_err(|error| match error.code {
            Code::DockerError => Error::new(
                Code::FileError,
                format!("Docker cannot look at {at} in container {}.", self.container.name()),
                "It may be a loop of links, or one of the container's mounts may be gone.",
            ),
            _ => error,
        })
    }
}

fn names_last_first(path: &str) -> impl Iterator<Item = String> {
    path.rsplit('/').filter(|name| !matches!(*name, "" | ".")).map(str::to_owned)
}

fn kind_of(stat: &PathStat) -> Kind {
    let kinds = [(FOLDER_BIT, Kind::Folder), (LINK_BIT, Kind::Link), (SPECIAL_BITS, Kind::Special)];
    kinds.into_iter().find(|(bits, _)| stat.mode & bits != 0).map_or(Kind::File, |(_, kind)| kind)
}

/// The mounts that exist only in memory.
pub fn unseen_folders(container: &Container) -> impl Iterator<Item = &str> {
    let by_flag =
        container.at("/HostConfig/Tmpfs").as_object().into_iter().flat_map(|all| all.keys().map(String::as_str));
    let by_mount = container.list("/Mounts").iter().filter(|mount| mount["Type"] == "tmpfs");
    by_flag.chain(by_mount.filter_map(|mount| mount["Destination"].as_str())).chain(["/proc", "/sys", "/dev"])
}

/// The engine would show the empty folder beneath such a mount, which is not what the container sees.
fn refuse_unseen(container: &Container, at: &str) -> Result<()> {
    if unseen_folders(container).all(|folder| folder.trim_end_matches('/') != at) {
        return Ok(());
    }
    let message =
        format!("{at} is in memory, where only a running shell in container {} could look.", container.name());
    Err(Error::new(Code::NoShell, message, "Name a path in the image, a volume or a bind mount."))
}
