//! The debug line for one upstream request. It names a route's shape, and never a value.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use hyper::{Method, Response};
use tracing::{Level, Span};

/// The words that end a route of the Engine or of a registry.
const VERBS: &str = "archive attach changes connect create df disconnect exec get history json kill list load logs \
    pause prune push rename restart start stats stop tag top unpause update wait";

/// Travels with a response, and logs when the last of its body has been read or dropped.
#[derive(Clone)]
pub struct Trace(Arc<Exchange>);

struct Exchange {
    upstream: &'static str,
    method: Method,
    route: String,
    status: u16,
    began: Instant,
    bytes: AtomicUsize,
    span: Span,
}

impl Trace {
    pub fn attach<B>(
        response: &mut Response<B>,
        upstream: &'static str,
        method: &Method,
        route: impl FnOnce() -> String,
        began: Instant,
    ) {
        if tracing::enabled!(Level::DEBUG) {
            let (method, status, span) = (method.clone(), response.status().as_u16(), Span::current());
            let exchange = Exchange { upstream, method, route: route(), status, began, bytes: 0.into(), span };
            response.extensions_mut().insert(Self(exchange.into()));
        }
    }

    /// Gives what counts the body's bytes.
    pub fn counter<B>(response: &Response<B>) -> impl Fn(usize) + Send + use<B> {
        let trace = response.extensions().get::<Self>().cloned();
        move |bytes| {
            if let Some(trace) = &trace {
                trace.0.bytes.fetch_add(bytes, Ordering::Relaxed);
            }
        }
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        let (ms, bytes) = (self.began.elapsed().as_millis() as u64, *self.bytes.get_mut());
        let Self { upstream, method, route, status, span, .. } = self;
        tracing::debug!(parent: &*span, upstream, %method, route, status, ms, bytes, "upstream request");
    }
}

/// `/v1.41/containers/web/logs?tail=9` is `/containers/{id}/logs`.
pub fn shape(target: &str) -> String {
    let path = target.split('?').next().unwrap_or_default();
    let segments: Vec<&str> = path.split('/').filter(|part| !part.is_empty() && !part.starts_with("v1.")).collect();
    let Some((first, rest)) = segments.split_first() else { return "/".to_owned() };
    let verb = rest.last().filter(|last| VERBS.split(' ').any(|verb| verb == **last));
    let id = if rest.len() > usize::from(verb.is_some()) { "/{id}" } else { "" };
    format!("/{first}{id}{}", verb.map(|verb| format!("/{verb}")).unwrap_or_default())
}
