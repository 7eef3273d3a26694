//! Moves a service to another tag by changing the one value that holds it.

use super::holder::{Holder, Search};
use super::project::Project;
use super::yaml::{Content, YamlError};
use crate::dotenv::Variables;
use crate::edit::Encoding;
use crate::tags;

pub struct Retagged {
    pub from: String,
    pub to: String,
    /// The Compose file that changed, by its index, and its new bytes.
    pub file: Option<(usize, Vec<u8>)>,
    /// The variable that changed instead.
    pub variable: Option<String>,
    /// The other services whose image moves with it, and their new images.
    pub moved: Vec<(String, String)>,
    /// The services in which the same value is also used for something else.
    pub also_changed: Vec<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum RetagError {
    /// With the index of the file.
    Yaml(usize, YamlError),
    /// With the services that these files have.
    NoService(Vec<String>),
    NoImage,
    /// No one value can be changed to give that tag.
    Scattered,
}

/// `files` are in Compose's order. `tag` may end in a digest. The old digest goes, as it would win over any tag.
pub fn retag(files: &[&[u8]], variables: &mut Variables, service: &str, tag: &str) -> Result<Retagged, RetagError> {
    let mut texts = files.iter().enumerate().map(|(file, bytes)| decode(file, bytes)).collect::<Result<Vec<_>, _>>()?;
    let values = variables.values();
    let (before, holder, from, to, file, start) = {
        let project = read(&texts)?;
        let before = project.services(&values);
        let present = before.get(service).ok_or_else(|| RetagError::NoService(before.keys().cloned().collect()))?;
        let (file, node) = project.image(service).ok_or(RetagError::NoImage)?;
        let Content::Scalar(template, written) = &node.content else { return Err(RetagError::NoImage) };
        let from = present.image.clone();
        let (name, _) = tags::split(from.split('@').next().unwrap_or_default());
        if name.is_empty() {
            return Err(RetagError::NoImage);
        }
        let to = format!("{name}:{tag}");
        let search = Search { variables, values: &values };
        let holder = search.holder(template, &to, from.len().min(name.len() + 1), 0).ok_or(RetagError::Scattered)?;
        let offset = texts[file].1.get(written.clone()).and_then(|text| text.find(&**template));
        (before, holder, from, to, file, offset.map(|offset| written.start + offset))
    };
    let (file, variable) = match holder {
        _ if from == to => (None, None),
        Holder::Text { part, text } => {
            let (start, (encoding, source)) = (start.ok_or(RetagError::Scattered)?, &mut texts[file]);
            source.replace_range(start + part.start..start + part.end, &text);
            (Some((file, encoding.encode(source.as_bytes()))), None)
        }
        Holder::InVariable { key, part, text } => {
            variables.amend(&key, part, &text).map_err(|_| RetagError::Scattered)?;
            (None, Some(key))
        }
        Holder::NewVariable { key, value } => {
            variables.set(&key, &value).map_err(|_| RetagError::Scattered)?;
            (None, Some(key))
        }
    };

    let after = read(&texts).map_err(|_| RetagError::Scattered)?.services(&variables.values());
    if !after.keys().eq(before.keys()) || after[service].image != to {
        return Err(RetagError::Scattered);
    }
    let pairs = || after.iter().zip(before.values());
    let moved = pairs().filter(|((name, new), old)| *name != service && new.image != old.image);
    let moved = moved.map(|((name, new), _)| (name.clone(), new.image.clone())).collect();
    let also_changed =
        pairs().filter(|((_, new), old)| new.rest != old.rest).map(|((name, _), _)| name.clone()).collect();
    Ok(Retagged { from, to, file, variable, moved, also_changed })
}

fn read(texts: &[(Encoding, String)]) -> Result<Project<'_>, RetagError> {
    Project::read(texts.iter().map(|(_, text)| text.as_str())).map_err(|(file, error)| RetagError::Yaml(file, error))
}

fn decode(file: usize, bytes: &[u8]) -> Result<(Encoding, String), RetagError> {
    let text = |encoding: Encoding| Some((encoding, String::from_utf8(encoding.decode(bytes).ok()?.into()).ok()?));
    let line = 1 + bytes.utf8_chunks().next().map_or(0, |chunk| chunk.valid().matches('\n').count());
    Encoding::of(bytes)
        .ok()
        .and_then(text)
        .ok_or_else(|| RetagError::Yaml(file, YamlError::new(line, "this is not UTF-8")))
}
