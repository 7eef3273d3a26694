//! A stack's env files as one list of variables, in which the last definition counts.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::file::{EditError, EnvFile};
use super::syntax::{Statement, is_key};
use super::{MOST_SUBSTITUTED_BYTES, interpolate};

#[derive(Clone)]
pub struct Variables {
    files: Vec<EnvFile>,
}

/// A statement, with the index of its file and its own index there.
pub(super) type Placed<'v> = (usize, usize, &'v Statement);

impl Variables {
    /// In the order in which Compose reads them. New keys go to the last.
    pub fn new(earlier: Vec<EnvFile>, last: EnvFile) -> Self {
        let mut files = earlier;
        files.push(last);
        Self { files }
    }

    pub fn files(&self) -> &[EnvFile] {
        &self.files
    }

    /// Each once, in order.
    pub fn keys(&self) -> Vec<&str> {
        let mut seen = HashSet::default();
        self.statements().map(|(.., statement)| statement.key.as_str()).filter(|key| seen.insert(*key)).collect()
    }

    /// Interpolated. One that cannot be, or that only inherits, is left out.
    pub fn values(&self) -> HashMap<String, String> {
        let (mut values, mut budget) = (HashMap::<String, String>::default(), MOST_SUBSTITUTED_BYTES);
        for (.., Statement { key, template, .. }) in self.statements() {
            let Some(template) = template else { continue };
            match interpolate::expand(template, &|name| values.get(name).cloned(), &mut budget) {
                Ok(value) => values.insert(key.clone(), value),
                Err(_) => values.remove(key),
            };
        }
        values
    }

    /// Whether the value of any variable refers to `key`.
    pub fn refer_to(&self, key: &str) -> bool {
        self.first_use(key).is_some()
    }

    /// The value is literal. A new key goes before the first entry that refers to it, since references only look up.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), EditError> {
        if !is_key(key) {
            return Err(EditError::InvalidKey);
        }
        if value.contains('\0') {
            return Err(EditError::Nul);
        }
        if let Some((file, index, _)) = self.definition(key).or_else(|| self.named(key).last()) {
            return self.files[file].assign(index, value);
        }
        let last = self.files.len() - 1;
        let end = (last, self.files[last].statements.len());
        let (file, index) = self.first_use(key).map_or(end, |(file, index, _)| (file, index));
        self.files[file].insert(index, key, value)
    }

    /// From every file, however often it is there.
    pub fn remove(&mut self, key: &str) -> Result<(), EditError> {
        while let Some((file, index, _)) = self.named(key).last() {
            self.files[file].delete(index)?;
        }
        Ok(())
    }

    /// The value before interpolation.
    pub(crate) fn template(&self, key: &str) -> Option<&str> {
        self.definition(key)?.2.template.as_deref()
    }

    /// Replaces a part of the [`template`](Self::template).
    pub(crate) fn amend(&mut self, key: &str, part: Range<usize>, text: &str) -> Result<(), EditError> {
        let (file, index, _) = self.definition(key).ok_or(EditError::InvalidKey)?;
        self.files[file].amend(index, part, text)
    }

    pub(super) fn definition(&self, key: &str) -> Option<Placed<'_>> {
        self.named(key).filter(|(.., statement)| statement.template.is_some()).last()
    }

    fn first_use(&self, key: &str) -> Option<Placed<'_>> {
        let refers = |template: &str| interpolate::names(template).any(|name| name == key);
        self.statements().find(|(.., statement)| statement.template.as_deref().is_some_and(refers))
    }

    fn named<'v>(&'v self, key: &str) -> impl Iterator<Item = Placed<'v>> {
        self.statements().filter(move |(.., statement)| statement.key == key)
    }

    fn statements(&self) -> impl Iterator<Item = Placed<'_>> {
        let files = self.files.iter().enumerate();
        files.flat_map(|(file, env)| env.statements.iter().enumerate().map(move |(index, it)| (file, index, it)))
    }
}
