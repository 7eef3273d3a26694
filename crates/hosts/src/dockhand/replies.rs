//! A response as JSON, whatever form it came in.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use futures_util::{Stream, StreamExt};
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper::{Response, header};
use quaymaster_model::dockhand::{Request, words_of};
use quaymaster_model::{Changed, Code, Error, Result};
use serde_json::{Value, json};
use sse_stream::SseStream;
use tokio::io::AsyncWriteExt;

use super::{Client, READ_DEADLINE};
use crate::trace::Trace;

const LARGEST_REPLY: usize = 64 << 20;
/// How long a stream that has no end is listened to.
const LISTENING: Duration = Duration::from_secs(2);

pub fn header_of(response: &Response<Incoming>, name: header::HeaderName) -> &str {
    response.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

pub fn is_stream(response: &Response<Incoming>) -> bool {
    header_of(response, header::CONTENT_TYPE).starts_with("text/event-stream")
}

/// Each as `event` and `data`, like the lines of a job. They end where the stream breaks.
pub fn events(response: Response<Incoming>) -> impl Stream<Item = Value> + Unpin {
    let count = Trace::counter(&response);
    let body = Limited::new(response.into_body(), LARGEST_REPLY).map_err(io::Error::other);
    SseStream::new(body).scan((), move |(), event| {
        std::future::ready(event.ok().map(|event| {
            let data = event.data.unwrap_or_default();
            count(data.len());
            json!({ "event": event.event, "data": serde_json::from_str(&data).unwrap_or(Value::String(data)) })
        }))
    })
}

impl Client {
    pub(super) async fn accept(&self, response: Response<Incoming>, request: &Request) -> Result<Response<Incoming>> {
        let (status, is_page) =
            (response.status(), header_of(&response, header::CONTENT_TYPE).starts_with("text/html"));
        if status.is_redirection() && !request.template.ends_with("/initiate") {
            return Err(self.not_dockhand(&format!(
                "leads on to {}",
                header_of(&response, header::LOCATION).split('?').next().unwrap_or_default()
            )));
        }
        if status.is_success() && is_page {
            return Err(self.not_dockhand("answers with a web page"));
        }
        if status.as_u16() < 400 {
            return Ok(response);
        }
        let said =
            self.web.body(response, LARGEST_REPLY).await.ok().and_then(|body| serde_json::from_slice(&body).ok());
        let said = said.as_ref().and_then(words_of);
        let (code, next) = match status.as_u16() {
            404 | 405 if said.is_none() => {
                let message = format!("This Dockhand version lacks {} {}.", request.verb, request.template);
                return Err(Error::new(
                    Code::Unsupported,
                    message,
                    "Update Dockhand. If every call says this, check DOCKHAND_URL.",
                ));
            }
            _ if said.as_ref().is_some_and(|said| said.contains("No such ")) => {
                (Code::NotFound, "Check the name against its list.")
            }
            404 => (Code::NotFound, "Check the name or id against its list."),
            400 | 422 => (Code::InvalidArgument, "Mend what it names."),
            401 | 429 => (Code::AuthFailed, "Tell the user."),
            403 => (Code::PermissionDenied, "Tell the user. It rests on Dockhand's roles or licence."),
            409 => (Code::Conflict, "Look at the target first."),
            _ => (Code::DockhandError, "Dockhand's own log may say more."),
        };
        let changed = if code == Code::DockhandError { Changed::Unknown } else { Changed::No };
        Err(Error::new(code, format!("Dockhand: {}.", said.unwrap_or(status.to_string()).trim_end_matches('.')), next)
            .changed(changed))
    }

    pub(super) fn not_dockhand(&self, how: &str) -> Error {
        Error::new(
            Code::WebUnavailable,
            format!("{} {how}.", self.web.address()),
            "Set DOCKHAND_URL to Dockhand itself, with no sign-in page in front.",
        )
    }

    pub(super) async fn decode(&self, response: Response<Incoming>) -> Result<Value> {
        let kind = header_of(&response, header::CONTENT_TYPE).to_owned();
        let reply = if response.status().is_redirection() {
            json!({ "location": header_of(&response, header::LOCATION) })
        } else if is_stream(&response) {
            json!({ "events": events(response).take_until(tokio::time::sleep(LISTENING)).collect::<Vec<_>>().await })
        } else if kind.contains("json") {
            let body = self.web.body(response, LARGEST_REPLY).await?;
            let broken = |_| {
                Error::new(Code::DockhandError, "Dockhand's reply is no whole JSON.", "Try again.")
                    .changed(Changed::Unknown)
            };
            if body.is_empty() { Value::Null } else { serde_json::from_slice(&body).map_err(broken)? }
        } else if kind.is_empty() || kind.starts_with("text/") {
            json!({ "text": String::from_utf8_lossy(&self.web.body(response, LARGEST_REPLY).await?) })
        } else {
            return self.save(response, "download").await;
        };
        Ok(self.noted(reply))
    }

    pub(super) async fn save(&self, response: Response<Incoming>, stem: &str) -> Result<Value> {
        let named = header_of(&response, header::CONTENT_DISPOSITION).trim_end_matches('"');
        let ending = ["tar.gz", "tar", "json", "csv", "md", "sarif", "zip"]
            .into_iter()
            .find(|it| named.ends_with(&format!(".{it}")));
        // A file that is not whole goes when this is dropped.
        let part = self.private_file(stem, ending.unwrap_or("bin"))?;
        let (mut file, count) =
            (tokio::fs::File::from_std(part.reopen().map_err(unwritable)?), Trace::counter(&response));
        let (mut body, mut size) = (response.into_body().into_data_stream(), 0);
        while let Some(chunk) = self.within(READ_DEADLINE, Changed::No, async { Ok(body.next().await) }).await? {
            let chunk = chunk.map_err(|cause| self.web.broken(&cause))?;
            file.write_all(&chunk).await.map_err(unwritable)?;
            size += chunk.len();
        }
        file.sync_all().await.map_err(unwritable)?;
        count(size);
        Ok(json!({ "path": kept(part)?, "size_bytes": size }))
    }

    pub(super) fn private_file(&self, stem: &str, ending: &str) -> Result<tempfile::NamedTempFile> {
        let (start, end) = (format!("{stem}-{}-", jiff::Timestamp::now().strftime("%Y%m%d")), format!(".{ending}"));
        crate::platform::create_private_folder(&self.folder)
            .and_then(|()| tempfile::Builder::new().prefix(&start).suffix(&end).tempfile_in(&self.folder))
            .map_err(unwritable)
    }
}

pub fn kept(file: tempfile::NamedTempFile) -> Result<PathBuf> {
    file.keep().map(|(_, path)| path).map_err(|failure| unwritable(failure.error))
}

pub fn unwritable(cause: io::Error) -> Error {
    Error::new(
        Code::StateUnavailable,
        format!("A file cannot be written in the state folder: {cause}."),
        "Free some space there, or set --state-dir.",
    )
}
