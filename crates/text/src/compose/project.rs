//! The services of a list of Compose files, and where each gets its image.

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::HashMap;

use super::outline::settings;
use super::yaml::{Node, YamlError, documents};
use crate::dotenv::expand;

const LONGEST_EXTENDS: usize = 32;

/// The documents of all files, each with the index of its file.
pub(super) struct Project<'t>(Vec<(usize, Rc<Node<'t>>)>);

/// Interpolated.
pub(super) struct Service {
    pub image: String,
    /// A hash of its other settings.
    pub rest: Option<blake3::Hash>,
}

impl<'t> Project<'t> {
    pub fn read(texts: impl Iterator<Item = &'t str>) -> Result<Self, (usize, YamlError)> {
        let mut roots = Vec::new();
        for (file, text) in texts.enumerate() {
            let documents = documents(text).map_err(|error| (file, error))?;
            roots.extend(documents.into_iter().map(|root| (file, root)));
        }
        Ok(Self(roots))
    }

    /// For each service, the value of `key` that counts.
    fn setting(&self, key: &str) -> HashMap<&str, Option<(usize, &Node<'t>)>> {
        let all = settings(self.0.iter().map(|(file, root)| (*file, &**root)), key);
        all.into_iter().map(|(name, mut values)| (name, values.pop())).collect()
    }

    /// A service without an image has that of the service that it extends, if these files hold that.
    fn images(&self) -> HashMap<&str, Option<(usize, &Node<'t>)>> {
        let (images, extends) = (self.setting("image"), self.setting("extends"));
        let base = |name: &&str| {
            let (_, base) = (*extends.get(*name)?)?;
            base.text().or(base.get("service").filter(|_| base.get("file").is_none()).and_then(Node::text))
        };
        let image =
            |name| std::iter::successors(Some(name), base).take(LONGEST_EXTENDS).find_map(|name| *images.get(name)?);
        images.keys().map(|&name| (name, image(name))).collect()
    }

    pub fn image(&self, service: &str) -> Option<(usize, &Node<'t>)> {
        *self.images().get(service)?
    }

    pub fn services(&self, values: &HashMap<String, String>) -> BTreeMap<String, Service> {
        // Setting a required variable that is missing is a fair way to give a service its tag.
        let lenient = |text: &str| text.replace(":?", ":+").replace('?', "+");
        let strict = |text: &str| expand(text, &|name| values.get(name).cloned());
        let expanded = |text: &str| strict(text).or_else(|_| strict(&lenient(text))).unwrap_or_default();
        let mut rests = HashMap::<&str, blake3::Hasher>::default();
        for (name, service) in self.0.iter().filter_map(|(_, root)| root.get("services")).flat_map(Node::pairs) {
            let rest = rests.entry(name.text().unwrap_or_default()).or_default();
            let others = service.pairs().iter().filter(|(key, _)| key.text() != Some("image"));
            let mut pending: Vec<_> = others.map(|(_, value)| value).collect();
            while let Some(node) = pending.pop() {
                rest.update(expanded(node.text().unwrap_or_default()).as_bytes()).update(b"\0");
                pending.extend(node.items().iter().chain(node.pairs().iter().map(|(_, value)| value)));
            }
        }
        let describe = |(name, image): (&str, Option<(usize, &Node<'_>)>)| {
            let image = image.and_then(|(_, node)| node.text()).map(expanded).unwrap_or_default();
            (name.to_owned(), Service { image, rest: rests.get(name).map(blake3::Hasher::finalize) })
        };
        self.images().into_iter().map(describe).collect()
    }
}
