//! Image references, read as Docker reads them.

use std::fmt;
use std::str::FromStr;

use quaymaster_text::tags;

use crate::{Digest, Error};

pub const DOCKER_HUB: &str = "docker.io";
const OFFICIAL: &str = "library/";
const LONGEST_NAME: usize = 255;
const LONGEST_TAG: usize = 128;

/// With Docker's defaults filled in, so that two spellings are equal. It prints in the shortest one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Repository {
    /// `HOST[:PORT]`.
    pub registry: String,
    pub path: String,
}

/// `[REGISTRY/]PATH[:TAG][@DIGEST]`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ImageReference {
    pub repository: Repository,
    pub tag: Option<String>,
    pub digest: Option<Digest>,
}

impl ImageReference {
    pub fn tag_or_latest(&self) -> &str {
        self.tag.as_deref().unwrap_or("latest")
    }
}

impl FromStr for ImageReference {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (named, digest) = text.split_once('@').map_or((text, None), |(named, digest)| (named, Some(digest)));
        let (name, tag) = tags::split(named);
        let names_host =
            |first: &str| first == "localhost" || first.contains(|c: char| ".:".contains(c) || c.is_uppercase());
        let (registry, path) =
            name.split_once('/').filter(|(first, _)| names_host(first)).unwrap_or((DOCKER_HUB, name));
        let is_valid = name.len() <= LONGEST_NAME
            && is_registry(registry)
            && path.split('/').all(is_component)
            && tag.is_none_or(is_tag)
            && digest.is_none_or(is_digest);
        if !is_valid {
            return Err(Error::argument(
                format!("`{text}` is not an image reference."),
                "Use a form such as nginx:1.27 or ghcr.io/owner/app:2, with the name in lower case.",
            ));
        }
        let registry = if registry == "index.docker.io" { DOCKER_HUB } else { registry };
        let owner = if registry == DOCKER_HUB && !path.contains('/') { OFFICIAL } else { "" };
        let repository = Repository { registry: registry.to_owned(), path: format!("{owner}{path}") };
        Ok(Self { repository, tag: tag.map(str::to_owned), digest: digest.map(Digest::new) })
    }
}

fn is_made_of(text: &str, punctuation: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}

fn is_registry(text: &str) -> bool {
    let host = text.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(text, |(host, _)| host);
    match host.strip_circumfix('[', ']') {
        Some(address) => address.parse::<std::net::Ipv6Addr>().is_ok(),
        None => host.split('.').all(|label| is_made_of(label, "-") && !label.starts_with('-')),
    }
}

fn is_component(text: &str) -> bool {
    is_made_of(text, "._-") && text.trim_matches(['.', '_', '-']) == text && !text.contains(char::is_uppercase)
}

fn is_tag(text: &str) -> bool {
    is_made_of(text, "._-") && !text.starts_with(['.', '-']) && text.len() <= LONGEST_TAG
}

fn is_digest(text: &str) -> bool {
    text.split_once(':').is_some_and(|(algorithm, hash)| {
        is_made_of(algorithm, "+._-") && hash.len() >= 32 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}

impl fmt::Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.split_once('/') {
            // An owner with a dot in its name would be taken for a registry.
            Some((owner, _)) if self.registry == DOCKER_HUB && !owner.contains('.') && owner != "localhost" => {
                f.write_str(self.path.strip_prefix(OFFICIAL).filter(|name| !name.contains('/')).unwrap_or(&self.path))
            }
            _ => write!(f, "{}/{}", self.registry, self.path),
        }
    }
}

impl fmt::Display for ImageReference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.repository.fmt(f)?;
        self.tag.iter().try_for_each(|tag| write!(f, ":{tag}"))?;
        self.digest.iter().try_for_each(|digest| write!(f, "@{digest}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn defaults_are_filled_in_and_left_out_again() {
        let pinned = format!("nas:5000/app:1@sha256:{}", "ab".repeat(32));
        for (given, registry, path, tag, shown) in [
            ("nginx", "docker.io", "library/nginx", "latest", "nginx"),
            ("index.docker.io/library/nginx:1.27", "docker.io", "library/nginx", "1.27", "nginx:1.27"),
            ("grafana/loki:3", "docker.io", "grafana/loki", "3", "grafana/loki:3"),
            ("docker.io/a.b/c", "docker.io", "a.b/c", "latest", "docker.io/a.b/c"),
            ("localhost/app", "localhost", "app", "latest", "localhost/app"),
            ("localhost:5000", "docker.io", "library/localhost", "5000", "localhost:5000"),
            ("[::1]:5000/a/b/c", "[::1]:5000", "a/b/c", "latest", "[::1]:5000/a/b/c"),
            (&pinned, "nas:5000", "app", "1", &pinned),
        ] {
            let read: ImageReference = given.parse().unwrap();
            assert_eq!(
                (&*read.repository.registry, &*read.repository.path, read.tag_or_latest()),
                (registry, path, tag)
            );
            assert_eq!(read.to_string(), shown);
        }
    }

    #[test]
    fn what_is_not_a_reference_is_refused() {
        for given in ["", "Nginx", "a:", "a//b", "a/../b", "a b", "a@sha256:12", "a:-1", "u:p@r.io/a", "r.io:99999/a"] {
            assert!(given.parse::<ImageReference>().is_err(), "{given}");
        }
    }
}
