//! One bounded exchange with a registry or its token service, redirects included.

use std::error::Error as _;
use std::time::{Duration, Instant};

use bytes::Bytes;
use http_body_util::Full;
use hyper::header::{self, AsHeaderName, HeaderMap, HeaderValue};
use hyper::{Method, StatusCode};
use hyper_util::client::legacy;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use quaymaster_model::{Error, Result};
use serde::de::DeserializeOwned;
use tokio::time::timeout;
use url::Url;

use super::dial::Dialer;
use super::refusal::{self, authority};
use crate::trace::{Trace, shape};
use crate::web::{AGENT, whole_body};

const DEADLINE: Duration = Duration::from_secs(30);
const LARGEST_BODY: usize = 8 << 20;
const MOST_REDIRECTS: usize = 5;
/// A relayed connection holds one of sshd's sessions.
const IDLE_LIFE: Duration = Duration::from_secs(2);
/// Without these, a registry picks one platform's image or converts it, and the digest differs.
const ACCEPTED: &str = "application/vnd.oci.image.index.v1+json, \
    application/vnd.docker.distribution.manifest.list.v2+json, application/vnd.oci.image.manifest.v1+json, \
    application/vnd.docker.distribution.manifest.v2+json, application/json";

pub struct Http {
    client: legacy::Client<Dialer, Full<Bytes>>,
    dialer: Dialer,
}

pub struct Request {
    pub method: Method,
    pub url: Url,
    /// Goes to the origin of `url` alone, and so does `form`.
    pub authorization: Option<HeaderValue>,
    pub form: Option<String>,
    /// Whether it is for a registry that the engine would speak plain HTTP to.
    pub may_be_plain: bool,
}

pub struct Reply {
    /// Where it came from, after redirects.
    pub url: Url,
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Reply {
    pub fn header(&self, name: impl AsHeaderName) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body).map_err(|_| refusal::odd(&self.url, "sent what is not a registry's answer"))
    }
}

impl Http {
    pub fn new(dialer: Dialer) -> Self {
        let mut builder = legacy::Client::builder(TokioExecutor::new());
        let client = builder.pool_timer(TokioTimer::new()).pool_idle_timeout(IDLE_LIFE).build(dialer.clone());
        Self { client, dialer }
    }

    pub async fn send(&self, request: &Request) -> Result<Reply> {
        let _turn = self.dialer.turn().await;
        timeout(DEADLINE, self.follow(request))
            .await
            .unwrap_or_else(|_| Err(refusal::silent(authority(&request.url), DEADLINE)))
    }

    async fn follow(&self, request: &Request) -> Result<Reply> {
        let mut url = request.url.clone();
        for _ in 0..=MOST_REDIRECTS {
            if url.scheme() != "https" && !(url.scheme() == "http" && request.may_be_plain) {
                return Err(refusal::odd(&url, "would have to be asked without TLS"));
            }
            let reply = self.exchange(request, url).await?;
            let location = reply.header(header::LOCATION).filter(|_| reply.status.is_redirection());
            match location.and_then(|location| reply.url.join(location).ok()) {
                Some(next) => url = next,
                None => return Ok(reply),
            }
        }
        Err(refusal::odd(&request.url, "redirects without end"))
    }

    async fn exchange(&self, request: &Request, url: Url) -> Result<Reply> {
        let (is_own, began) = (url.origin() == request.url.origin(), Instant::now());
        let attempt = || async {
            let mut head = hyper::Request::builder()
                .method(&request.method)
                .uri(url.as_str())
                .header(header::ACCEPT, ACCEPTED)
                .header(header::USER_AGENT, AGENT);
            if let Some(authorization) = request.authorization.as_ref().filter(|_| is_own) {
                head = head.header(header::AUTHORIZATION, authorization);
            }
            let form = request.form.clone().filter(|_| is_own);
            if form.is_some() {
                head = head.header(header::CONTENT_TYPE, "application/x-www-form-urlencoded");
            }
            let whole = head.body(Full::from(form.unwrap_or_default()));
            let whole = whole.map_err(|_| refusal::odd(&url, "named an address that cannot be asked"))?;
            Ok::<_, Error>(self.client.request(whole).await)
        };
        let mut answer = attempt().await?;
        // A kept connection may have died unnoticed.
        if answer.as_ref().is_err_and(|failure| !failure.is_connect()) {
            answer = attempt().await?;
        }
        let mut response = answer.map_err(|failure| {
            let cause = failure.source().unwrap_or(&failure);
            cause.downcast_ref::<Error>().cloned().unwrap_or_else(|| refusal::unreachable(authority(&url), cause))
        })?;
        Trace::attach(&mut response, "registry", &request.method, || shape(url.path()), began);
        let (status, headers) = (response.status(), std::mem::take(response.headers_mut()));
        let body = whole_body(response, LARGEST_BODY).await;
        let body = body.map_err(|cause| refusal::unreachable(authority(&url), cause))?;
        let body = body.ok_or_else(|| refusal::odd(&url, &format!("sent more than {} MiB", LARGEST_BODY >> 20)))?;
        Ok(Reply { url, status, headers, body })
    }
}
