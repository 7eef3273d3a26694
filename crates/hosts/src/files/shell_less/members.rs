//! Reads a tar archive as it arrives.

use std::io;

use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use quaymaster_model::files::{Kind, Metadata};
use quaymaster_model::host::ByteStream;
use quaymaster_model::{Code, Error, Result};
use tar::{EntryType, Header, PaxExtensions};
use tokio::io::AsyncReadExt;
use tokio_util::io::StreamReader;

const BLOCK: usize = 512;
const CHUNK: u64 = 64 << 10;
const LARGEST_EXTENSION: u64 = 1 << 20;

#[derive(Clone, Copy, Default)]
pub struct Owner {
    pub user: u64,
    pub group: u64,
}

#[derive(Clone)]
pub struct Member {
    /// From the archive's top entry, for which it is empty.
    pub below: Vec<u8>,
    pub kind: EntryType,
    /// Where a link points. For a hard link, the `below` of the member that has the content.
    pub target: Vec<u8>,
    pub size: u64,
    pub mode: u32,
    pub owner: Owner,
    pub modified: u64,
}

impl Member {
    pub fn metadata(&self) -> Metadata {
        let (kind, size) = match self.kind {
            EntryType::Regular | EntryType::Link => (Kind::File, self.size),
            EntryType::Directory => (Kind::Folder, 0),
            EntryType::Symlink => (Kind::Link, self.target.len() as u64),
            _ => (Kind::Special, 0),
        };
        let owner = if self.owner.user == 0 { "root".to_owned() } else { self.owner.user.to_string() };
        Metadata { kind, size, mode: self.mode, owner, modified: self.modified.try_into().unwrap_or_default() }
    }
}

pub struct Members {
    input: StreamReader<BoxStream<'static, io::Result<bytes::Bytes>>, bytes::Bytes>,
    /// How many names the top entry has. It has none for `/`.
    depth: Option<usize>,
    unread: u64,
    padding: u64,
}

impl Members {
    pub fn new(archive: ByteStream) -> Self {
        Self { input: StreamReader::new(archive.map_err(io::Error::other).boxed()), depth: None, unread: 0, padding: 0 }
    }

    pub async fn next(&mut self) -> Result<Option<Member>> {
        let (mut path, mut target, mut size, mut user, mut group) = (None, None, None, None, None);
        loop {
            self.unread += std::mem::take(&mut self.padding);
            while self.chunk().await?.is_some() {}
            let block = self.exactly(BLOCK).await?;
            if block.iter().all(|&byte| byte == 0) {
                // A source that failed says so only at its very end.
                (&mut self.input).take(LARGEST_EXTENSION).read_to_end(&mut Vec::new()).await.map_err(broken)?;
                return Ok(None);
            }
            let header = Header::from_byte_slice(&block);
            let kind = header.entry_type();
            self.unread = size.map_or_else(|| header.entry_size(), Ok).map_err(broken)?.min(u64::MAX / 2);
            self.padding = self.unread.wrapping_neg() % BLOCK as u64;
            match kind {
                EntryType::GNULongName => path = Some(self.long_name().await?),
                EntryType::GNULongLink => target = Some(self.long_name().await?),
                EntryType::XGlobalHeader => {}
                EntryType::XHeader => {
                    for field in PaxExtensions::new(&self.content(LARGEST_EXTENSION).await?) {
                        let field = field.map_err(broken)?;
                        let number = field.value().ok().and_then(|value| value.parse().ok());
                        match field.key_bytes() {
                            b"path" => path = Some(field.value_bytes().to_vec()),
                            b"linkpath" => target = Some(field.value_bytes().to_vec()),
                            b"size" => size = number,
                            b"uid" => user = number,
                            b"gid" => group = number,
                            _ => {}
                        }
                    }
                }
                _ => {
                    let below = self.below(&path.unwrap_or_else(|| header.path_bytes().into_owned()));
                    let target = target.or_else(|| header.link_name_bytes().map(Into::into)).unwrap_or_default();
                    let (user, group) = (user.or(header.uid().ok()), group.or(header.gid().ok()));
                    return Ok(Some(Member {
                        below,
                        kind,
                        target: if kind == EntryType::Link { self.below(&target) } else { target },
                        size: self.unread,
                        mode: header.mode().map_err(broken)? & 0o7777,
                        owner: Owner { user: user.unwrap_or_default(), group: group.unwrap_or_default() },
                        modified: header.mtime().unwrap_or_default(),
                    }));
                }
            }
        }
    }

    /// The next part of the current member's content.
    pub async fn chunk(&mut self) -> Result<Option<Vec<u8>>> {
        if self.unread == 0 { Ok(None) } else { self.content(CHUNK).await.map(Some) }
    }

    /// Up to `most` bytes of the current member's content.
    pub async fn content(&mut self, most: u64) -> Result<Vec<u8>> {
        let count = self.unread.min(most);
        self.unread -= count;
        self.exactly(usize::try_from(count).map_err(Error::internal)?).await
    }

    async fn long_name(&mut self) -> Result<Vec<u8>> {
        Ok(self.content(LARGEST_EXTENSION).await?.into_iter().take_while(|&byte| byte != 0).collect())
    }

    async fn exactly(&mut self, count: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; count];
        self.input.read_exact(&mut bytes).await.map_err(broken)?;
        Ok(bytes)
    }

    fn below(&mut self, path: &[u8]) -> Vec<u8> {
        let names: Vec<&[u8]> = path.split(|&byte| byte == b'/').filter(|name| !matches!(*name, b"" | b".")).collect();
        names.get(*self.depth.get_or_insert(names.len())..).unwrap_or_default().join(&b'/')
    }
}

pub fn broken(cause: io::Error) -> Error {
    cause.downcast().unwrap_or_else(|_| {
        Error::new(
            Code::FileError,
            "The files' archive is cut short or malformed.",
            "They may have changed meanwhile: try again.",
        )
    })
}
