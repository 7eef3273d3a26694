//! A shell in a container, as a plain stream of bytes.

use futures_util::TryStreamExt;
use hyper::Method;
use hyper_util::rt::TokioIo;
use quaymaster_model::docker::{ApiPath, parse};
use quaymaster_model::place::User;
use quaymaster_model::{Changed, ContainerId, Result};
use serde_json::{Value, json};
use tokio_util::codec::LengthDelimitedCodec;
use tokio_util::io::StreamReader;

use super::Client;
use super::client::{Content, READ_DEADLINE};
use crate::Pipe;

impl Client {
    pub async fn exec_shell(&self, id: &ContainerId, user: &User) -> Result<Pipe> {
        let user = match user {
            User::Root => "0",
            User::Named(name) => name,
            User::Default | User::Docker => "",
        };
        let settings =
            json!({ "Cmd": ["sh"], "User": user, "AttachStdin": true, "AttachStdout": true, "AttachStderr": true });
        let attach = self.within(READ_DEADLINE, async {
            let create = ApiPath::new(["containers", id.as_str(), "exec"]);
            let created: Value =
                parse(&self.body(self.request(Method::POST, &create, Content::json(&settings)).await?).await?)?;
            let start = ApiPath::new(["exec", created["Id"].as_str().unwrap_or_default(), "start"]);
            self.upgrade(&start, Content::json(&json!({ "Detach": false, "Tty": false }))).await
        });
        // An idle shell changes nothing, whether or not it was started.
        let (reader, writer) =
            tokio::io::split(TokioIo::new(attach.await.map_err(|error| error.changed(Changed::No))?));
        // Each frame has its stream in the first four bytes, and its length in the next four.
        let frames = LengthDelimitedCodec::builder().length_field_offset(4).length_field_length(4).new_read(reader);
        Ok(Box::pin(tokio::io::join(StreamReader::new(frames.map_ok(bytes::BytesMut::freeze)), writer)))
    }
}
