//! A client for the read side of the OCI distribution API.

mod auth;
mod credentials;
mod dial;
mod http;
mod insecure;
mod refusal;
mod session;
mod tls;

use async_trait::async_trait;
use aws_lc_rs::digest::{SHA256, digest};
use hyper::{Method, header};
use quaymaster_model::docker::Repository;
use quaymaster_model::registry::{Listing, Manifest, Registries, Resolved};
use quaymaster_model::{Digest, Result};
use serde::Deserialize;

use http::Reply;
pub use session::{Session, login_header};

/// The most that Amazon's registry accepts.
const PAGE_SIZE: usize = 1000;
const MOST_PAGES: usize = 50;
const MOST_NAMES: usize = 100_000;

#[derive(Deserialize)]
struct Page {
    #[serde(alias = "repositories")]
    tags: Option<Vec<String>>,
}

#[async_trait]
impl Registries for Session {
    async fn resolve(&self, repository: &Repository, tag: &str) -> Result<Resolved> {
        let target = manifest_path(repository, tag);
        let head = self.read(repository, Method::HEAD, &target).await?;
        let digest = match head.header("docker-content-digest") {
            Some(digest) => Digest::new(digest),
            // The header is optional.
            None => {
                let body = self.read(repository, Method::GET, &target).await?;
                body.json::<Manifest>()?;
                sha256(&body.body)
            }
        };
        let is_image = head.header(header::CONTENT_TYPE).is_some_and(|kind| kind.contains(".manifest.v"));
        Ok(Resolved { digest, may_be_index: !is_image })
    }

    async fn manifest(&self, repository: &Repository, digest: &Digest) -> Result<Manifest> {
        self.read(repository, Method::GET, &manifest_path(repository, digest.as_str())).await?.json()
    }

    async fn tags(&self, repository: &Repository) -> Result<Listing> {
        self.list(repository, format!("/v2/{}/tags/list?n={PAGE_SIZE}", repository.path)).await
    }

    async fn repositories(&self, registry: &str) -> Result<Listing> {
        let whole = Repository { registry: registry.to_owned(), path: String::new() };
        self.list(&whole, format!("/v2/_catalog?n={PAGE_SIZE}")).await
    }
}

impl Session {
    async fn list(&self, repository: &Repository, first: String) -> Result<Listing> {
        let (mut names, mut next) = (Vec::new(), Some(first));
        for _ in 0..MOST_PAGES {
            let Some(target) = next.take_if(|_| names.len() < MOST_NAMES) else { break };
            let page = self.read(repository, Method::GET, &target).await?;
            names.extend(page.json::<Page>()?.tags.unwrap_or_default());
            next = next_page(&page);
        }
        Ok(Listing { names, is_cut: next.is_some() })
    }
}

/// A digest comes from the registry, and must stay one segment.
fn manifest_path(repository: &Repository, name: &str) -> String {
    let name: String = url::form_urlencoded::byte_serialize(name.as_bytes()).collect();
    format!("/v2/{}/manifests/{}", repository.path, name.replace("%3A", ":"))
}

/// The link's host is dropped: behind a proxy it is often wrong, and it must not get the login.
fn next_page(page: &Reply) -> Option<String> {
    let link = page
        .header(header::LINK)?
        .split('<')
        .find(|link| link.contains("rel=\"next\"") || link.contains("rel=next"))?;
    let url = page.url.join(link.split_once('>')?.0).ok()?;
    Some(url[url::Position::BeforePath..url::Position::AfterQuery].to_owned())
}

fn sha256(bytes: &[u8]) -> Digest {
    let hex: String = digest(&SHA256, bytes).as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    Digest::new(format!("sha256:{hex}"))
}
