//! What can be told of a Compose file without running Compose.

use foldhash::HashMap;

use super::yaml::{Content, Layering, Node, YamlError, documents};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outline {
    /// The top-level `name`, before interpolation.
    pub name: Option<String>,
    pub services: Vec<ServiceOutline>,
    pub has_include: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServiceOutline {
    pub name: String,
    pub has_profiles: bool,
}

/// Later documents are laid over earlier ones, as later files are.
pub fn outline(text: &str) -> Result<Outline, YamlError> {
    let roots = documents(text)?;
    let mut outline = Outline::default();
    for root in &roots {
        expect_mapping(root, "the top level")?;
        let name = root.get("name").and_then(Node::text).filter(|name| !name.is_empty());
        outline.name = name.map(str::to_owned).or(outline.name);
        outline.has_include |= root.get("include").is_some_and(|include| !include.items().is_empty());
        root.get("services").map_or(Ok(()), |services| expect_mapping(services, "services"))?;
    }
    let services = settings(roots.iter().map(|root| ((), &**root)), "profiles").into_iter();
    let describe = |(name, profiles): (&str, Vec<((), &Node<'_>)>)| ServiceOutline {
        name: name.to_owned(),
        has_profiles: profiles.iter().any(|((), list)| !list.items().is_empty()),
    };
    outline.services = services.map(describe).collect();
    Ok(outline)
}

/// The line of the deepest part of `path` that exists. A number picks an item of a list.
pub fn line_of(text: &str, path: &[&str]) -> Option<usize> {
    let deepest = |mut node: &Node<'_>| {
        let mut found = None;
        for (depth, part) in path.iter().enumerate() {
            let item = || node.items().get(part.parse::<usize>().ok()?).map(|item| (item.line, item));
            let Some((line, child)) = node.pair(part).map(|(key, value)| (key.line, value)).or_else(item) else {
                break;
            };
            (found, node) = (Some((depth, line)), child);
        }
        found
    };
    documents(text).ok()?.iter().filter_map(|root| deepest(root)).max().map(|(_, line)| line)
}

/// Each service, with the values of its setting `key` that no later `!reset` or `!override` has
/// dropped, in order and with where each came from.
pub(super) fn settings<'n, 't, Source: Copy>(
    roots: impl Iterator<Item = (Source, &'n Node<'t>)>,
    key: &str,
) -> Vec<(&'n str, Vec<(Source, &'n Node<'t>)>)> {
    let mut found = HashMap::<&str, (usize, Vec<_>)>::default();
    let mut position = 0;
    for (source, services) in roots.filter_map(|(source, root)| Some((source, root.get("services")?))) {
        if services.layering != Layering::Merge {
            found.clear();
        }
        for (name, service) in services.pairs().iter().filter_map(|(name, service)| Some((name.text()?, service))) {
            if services.layering == Layering::Reset || service.layering == Layering::Reset {
                found.remove(name);
                continue;
            }
            position += 1;
            let (_, values) = found.entry(name).or_insert((position, Vec::new()));
            let value = service.get(key);
            if service.layering == Layering::Override || value.is_some_and(|value| value.layering != Layering::Merge) {
                values.clear();
            }
            values.extend(value.filter(|value| value.layering != Layering::Reset).map(|value| (source, value)));
        }
    }
    let mut found: Vec<_> = found.into_iter().collect();
    found.sort_by_key(|(_, (position, _))| *position);
    found.into_iter().map(|(name, (_, values))| (name, values)).collect()
}

fn expect_mapping(node: &Node<'_>, what: &str) -> Result<(), YamlError> {
    let is_empty = node.text() == Some("") || node.layering == Layering::Reset;
    if is_empty || matches!(node.content, Content::Mapping(_)) {
        return Ok(());
    }
    Err(YamlError::new(node.line, format!("{what} must be a mapping")))
}
