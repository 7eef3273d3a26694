//! What every request passes: who sent it, its Host and its Origin, and the access log.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use axum::Router;
use axum::body::Body;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, Request, StatusCode, header};
use axum::response::{IntoResponse, Response};
use hyper::body::Incoming;
use quaymaster_engine::{Engine, random_name};
use tower_service::Service;

use super::access_log::Line;
use super::metrics::Responses;
use super::{header_text, refuse};
use crate::settings::Http;

const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src 'self'; \
    form-action 'self'; frame-ancestors 'none'; base-uri 'none'";

pub struct Gate {
    engine: Arc<Engine>,
    settings: Http,
    routes: Router,
    /// Absent where stdout is not free for an access log.
    responses: Option<Arc<Responses>>,
    run: String,
    requests: AtomicU64,
}

/// What is known of a request that has passed.
#[derive(Clone)]
pub struct Visit {
    pub id: String,
    pub client: IpAddr,
    /// As the client sees this server.
    pub origin: String,
    pub is_secure: bool,
}

impl Gate {
    pub fn new(engine: &Arc<Engine>, settings: Http, routes: Router) -> Self {
        Self { engine: engine.clone(), settings, routes, responses: None, run: random_name(6), requests: 0.into() }
    }

    pub(super) fn logging(self, responses: Arc<Responses>) -> Self {
        Self { responses: Some(responses), ..self }
    }

    pub fn is_proxy(&self, peer: IpAddr) -> bool {
        self.settings.trusted_proxies.iter().any(|network| network.contains(&peer))
    }

    /// For a connection that never came to a request.
    pub fn log_unread(&self, peer: IpAddr, status: u16) {
        drop(self.responses.clone().map(|responses| Line::unread(peer, status, responses)));
    }

    pub async fn pass(&self, request: Request<Incoming>, peer: IpAddr) -> Response {
        let (mut request, forwarded) = (request.map(Body::new), self.is_proxy(peer));
        let headers = request.headers();
        let host = header_text(headers, "host").unwrap_or_default().to_ascii_lowercase();
        let is_secure =
            self.settings.tls.is_some() || (forwarded && header_text(headers, "x-forwarded-proto") == Some("https"));
        let public = self.engine.settings().public_url.as_ref().map(ToString::to_string);
        let visit = Visit {
            id: format!("{}-{:x}", self.run, self.requests.fetch_add(1, Ordering::Relaxed)),
            client: if forwarded { self.client_behind(peer, headers) } else { peer },
            origin: public.unwrap_or_else(|| format!("http{}://{host}", if is_secure { "s" } else { "" })),
            is_secure: is_secure || header_text(headers, "origin").is_some_and(|page| page.starts_with("https:")),
        };
        let line = self.responses.clone().map(|responses| Line::of(&request, &visit, self.engine.exit(), responses));
        let origin = headers.get(header::ORIGIN).cloned();
        let listed =
            origin.clone().filter(|origin| self.settings.allowed_origins.iter().any(|listed| origin == listed));
        let head: usize = headers.iter().map(|(name, value)| name.as_str().len() + value.len()).sum();
        // hyper's own limit holds only roughly.
        let mut response = if head > super::listener::LARGEST_HEAD {
            let status = StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE;
            refuse(status, "too_large", "The headers are larger than 64 KiB.", "Send fewer.")
        } else if !self.serves(&host) {
            let message = format!("Invalid Host header: {}", self.engine.exit().line(&host));
            refuse(StatusCode::FORBIDDEN, "forbidden_host", &message, "If it is yours, add it to MCP_ALLOWED_HOSTS.")
        } else if origin.is_some() && listed.is_none() && !self.is_own_page(&request, &host) {
            let next = "If the page is yours, add its origin to MCP_ALLOWED_ORIGINS.";
            refuse(StatusCode::FORBIDDEN, "forbidden_origin", "Invalid Origin header.", next)
        } else if listed.is_some() && request.method() == Method::OPTIONS {
            preflight(request.headers())
        } else {
            request.extensions_mut().insert(visit);
            let Ok(response) = self.routes.clone().call(request).await;
            response
        };
        add_headers(response.headers_mut(), listed);
        match line {
            Some(line) => line.follow(response),
            None => response,
        }
    }

    /// The nearest address that no trusted proxy has. What lies beyond it, anybody could have written.
    fn client_behind(&self, peer: IpAddr, headers: &HeaderMap) -> IpAddr {
        let name = if headers.contains_key("x-forwarded-for") { "x-forwarded-for" } else { "x-real-ip" };
        let hops = headers.get_all(name).iter().rev().flat_map(|value| value.to_str().unwrap_or_default().rsplit(','));
        let address = |hop: &str| hop.parse().or_else(|_| hop.parse::<SocketAddr>().map(|it| it.ip())).ok();
        let mut client = peer;
        for hop in hops.map_while(|hop| address(hop.trim())) {
            client = IpAddr::to_canonical(&hop);
            if !self.is_proxy(client) {
                break;
            }
        }
        client
    }

    /// With a token to guard the routes and no list, any name will do.
    fn serves(&self, host: &str) -> bool {
        let Some(name) = name_of(host) else { return false };
        match self.settings.needs_token {
            true => self.settings.allowed_hosts.is_empty() || self.lists(host),
            false => self.lists(host) || name == "localhost" || name.parse().is_ok_and(|it: IpAddr| it.is_loopback()),
        }
    }

    fn lists(&self, host: &str) -> bool {
        let name = name_of(host);
        let fits = |listed: &String| listed == host || Some(listed.trim_matches(['[', ']'])) == name.as_deref();
        self.settings.allowed_hosts.iter().any(fits)
    }

    /// A page on any name can be made to point here, so outside the console, whose cookie such a page lacks, the
    /// name must be one that is known to be ours.
    fn is_own_page(&self, request: &Request<Body>, host: &str) -> bool {
        let origin = header_text(request.headers(), "origin").unwrap_or_default();
        let is_same = origin.split_once("://").is_some_and(|(_, authority)| authority == host);
        let is_fixed = name_of(host).is_some_and(|name| name == "localhost" || name.parse::<IpAddr>().is_ok());
        let is_api = ["/mcp", "/api/", "/tools/"].iter().any(|start| request.uri().path().starts_with(start));
        // A proxy may have rewritten Host, but no page can write this.
        let browser_says_so = header_text(request.headers(), "sec-fetch-site") == Some("same-origin");
        self.engine.settings().public_url.as_ref().is_some_and(|public| public.to_string() == origin)
            || (is_same && (is_fixed || self.lists(host)))
            || (!is_api && request.method() == Method::POST && (is_same || browser_says_so))
    }
}

fn name_of(host: &str) -> Option<String> {
    let authority = host.parse::<Authority>().ok().filter(|_| !host.contains('@'))?;
    Some(authority.host().trim_matches(['[', ']']).to_owned())
}

fn preflight(asked: &HeaderMap) -> Response {
    let headers = header_text(asked, "access-control-request-headers").unwrap_or_default();
    let allowed = [("access-control-allow-methods", "GET, POST, DELETE"), ("access-control-allow-headers", headers)];
    (StatusCode::NO_CONTENT, allowed).into_response()
}

fn add_headers(headers: &mut HeaderMap, listed_origin: Option<HeaderValue>) {
    let always = [("cache-control", "no-store"), ("x-content-type-options", "nosniff")];
    let more: &[_] = match header_text(headers, "content-type").unwrap_or_default().split(';').next() {
        Some("text/html") => &[("content-security-policy", POLICY), ("referrer-policy", "same-origin")],
        Some("text/event-stream") => &[("x-accel-buffering", "no")],
        _ => &[],
    };
    for &(name, value) in always.iter().chain(more) {
        headers.insert(name, HeaderValue::from_static(value));
    }
    if let Some(origin) = listed_origin {
        headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        headers.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static("mcp-session-id"));
    }
}
