use std::fmt;
use std::ops::Range;

use serde::de::{DeserializeSeed, Deserializer, MapAccess, Visitor};

/// A container's labels in one buffer. A list holds thousands, and allocating each would take as
/// long as all the rest of reading it.
#[derive(Debug, Default)]
pub struct Labels {
    text: String,
    pairs: Vec<(Range<usize>, Range<usize>)>,
}

impl Labels {
    pub fn get(&self, name: &str) -> Option<&str> {
        let (_, value) = self.pairs.iter().find(|(key, _)| self.text[key.clone()] == *name)?;
        Some(&self.text[value.clone()])
    }
}

impl<'de> serde::Deserialize<'de> for Labels {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_map(Self { text: String::with_capacity(1024), pairs: Vec::with_capacity(16) })
    }
}

impl<'de> Visitor<'de> for Labels {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("labels")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key_seed(Append(&mut self.text))? {
            self.pairs.push((key, map.next_value_seed(Append(&mut self.text))?));
        }
        Ok(self)
    }
}

/// Reads a string onto the end of a buffer, and gives its place there.
struct Append<'a>(&'a mut String);

impl<'de> DeserializeSeed<'de> for Append<'_> {
    type Value = Range<usize>;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Range<usize>, D::Error> {
        from.deserialize_str(self)
    }
}

impl Visitor<'_> for Append<'_> {
    type Value = Range<usize>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_str<E>(self, text: &str) -> Result<Range<usize>, E> {
        self.0.push_str(text);
        Ok(self.0.len() - text.len()..self.0.len())
    }
}
