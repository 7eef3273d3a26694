//! A channel as a byte stream.
//!
//! The receive window reopens only as data is read, so an undrained channel holds one window at
//! most and leaves the others running.

use std::io;
use std::pin::Pin;
use std::sync::Arc;

use bytes::Bytes;
use russh::client::Msg;
use russh::{Channel, ChannelMsg, ChannelReadHalf, ChannelWriteHalf};
use tokio_util::io::StreamReader;

use super::link::Link;
use crate::docker::Duplex;

pub type Pipe = Pin<Box<dyn Duplex>>;

/// Keeps its connection open, and closes the channel when dropped.
struct Open {
    reader: ChannelReadHalf,
    writer: Option<ChannelWriteHalf<Msg>>,
    link: Arc<Link>,
}

pub fn pipe(channel: Channel<Msg>, link: Arc<Link>) -> Pipe {
    let (reader, writer) = channel.split();
    let input = writer.make_writer();
    let chunks = futures_util::stream::unfold(Open { reader, writer: Some(writer), link }, next_chunk);
    Box::pin(tokio::io::join(StreamReader::new(futures_util::StreamExt::fuse(chunks)), input))
}

async fn next_chunk(mut open: Open) -> Option<(io::Result<Bytes>, Open)> {
    loop {
        let chunk = match open.reader.wait().await {
            Some(ChannelMsg::Data { data } | ChannelMsg::ExtendedData { data, .. }) => Ok(data),
            Some(ChannelMsg::Eof | ChannelMsg::Close) => return None,
            Some(ChannelMsg::Failure) => Err(io::Error::other("sshd refused to start a shell")),
            Some(_) => continue,
            None => Err(io::Error::new(io::ErrorKind::ConnectionReset, "the SSH connection was lost")),
        };
        return Some((chunk, open));
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        let (Some(writer), Ok(runtime)) = (self.writer.take(), tokio::runtime::Handle::try_current()) else { return };
        let link = self.link.clone();
        runtime.spawn(async move {
            let _ = writer.close().await;
            drop(link);
        });
    }
}
