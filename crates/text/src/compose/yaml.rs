//! YAML as nodes that know where they are written. An alias is the node that it refers to.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;
use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, Span, Tag};

/// With aliases expanded, which bounds every walk over a document.
const MOST_NODES: usize = 1 << 20;
const DEEPEST_NESTING: usize = 200;

/// Never quotes a value, because it may be a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct YamlError {
    pub line: usize,
    pub problem: String,
}

impl YamlError {
    pub(super) fn new(line: usize, problem: impl Into<String>) -> Self {
        Self { line, problem: problem.into() }
    }
}

impl From<ScanError> for YamlError {
    fn from(error: ScanError) -> Self {
        let problem = match error.kind() {
            ErrorKind::UnexpectedCharacter { .. } => "unexpected character; quote the value".to_owned(),
            _ => error.info(),
        };
        Self::new(error.marker().line(), problem)
    }
}

impl fmt::Display for YamlError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.problem)
    }
}

impl std::error::Error for YamlError {}

/// What a node does to the same setting in earlier files and documents.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layering {
    Merge,
    Override,
    Reset,
}

pub(super) struct Node<'t> {
    pub line: usize,
    pub layering: Layering,
    pub content: Content<'t>,
    size: usize,
    depth: usize,
}

pub(super) enum Content<'t> {
    /// The value, which is empty for null, and the bytes that spell it.
    Scalar(Cow<'t, str>, Range<usize>),
    Sequence(Vec<Rc<Node<'t>>>),
    /// With merge keys resolved.
    Mapping(Vec<Pair<'t>>),
}

pub(super) type Pair<'t> = (Rc<Node<'t>>, Rc<Node<'t>>);

impl<'t> Node<'t> {
    pub fn text(&self) -> Option<&str> {
        if let Content::Scalar(text, _) = &self.content { Some(text) } else { None }
    }

    pub fn items(&self) -> &[Rc<Self>] {
        if let Content::Sequence(items) = &self.content { items } else { &[] }
    }

    pub fn pairs(&self) -> &[Pair<'t>] {
        if let Content::Mapping(pairs) = &self.content { pairs } else { &[] }
    }

    pub fn pair(&self, key: &str) -> Option<&Pair<'t>> {
        self.pairs().iter().find(|(name, _)| name.text() == Some(key))
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.pair(key).map(|(_, value)| &**value)
    }
}

/// A node whose children are still being read.
struct Open<'t> {
    line: usize,
    layering: Layering,
    anchor: usize,
    children: Vec<Rc<Node<'t>>>,
}

impl<'t> Open<'t> {
    fn new(span: Span, anchor: usize, tag: Option<&Tag>) -> Self {
        let layering = match tag.map(Tag::parts) {
            Some(("!", "reset")) => Layering::Reset,
            Some(("!", "override")) => Layering::Override,
            _ => Layering::Merge,
        };
        Self { line: span.start.line(), layering, anchor, children: Vec::new() }
    }
}

/// The root of each document.
pub(super) fn documents(text: &str) -> Result<Vec<Rc<Node<'_>>>, YamlError> {
    let body = text.trim_start_matches('\u{feff}');
    let bom = text.len() - body.len();
    let (mut roots, mut open) = (Vec::new(), Vec::<Open<'_>>::new());
    let mut anchors = HashMap::<usize, Rc<Node<'_>>>::default();
    let mut nodes = 0;
    for event in Parser::new_from_str(body) {
        let (event, span) = event?;
        let line = span.start.line();
        let (ended, content) = match event {
            Event::SequenceStart { anchor_id, tag, .. } | Event::MappingStart { anchor_id, tag, .. } => {
                open.push(Open::new(span, anchor_id, tag.as_deref()));
                continue;
            }
            Event::Alias { anchor_id, .. } => {
                let node = anchors.get(&anchor_id).ok_or_else(|| YamlError::new(line, "an anchor contains itself"))?;
                nodes += node.size;
                if nodes > MOST_NODES || open.len() + node.depth > DEEPEST_NESTING {
                    return Err(YamlError::new(line, "aliases expand to too much, or nest too deeply"));
                }
                open.last_mut().map_or(&mut roots, |parent| &mut parent.children).push(node.clone());
                continue;
            }
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let is_null =
                    matches!(style, ScalarStyle::Plain { .. }) && matches!(&*value, "~" | "null" | "Null" | "NULL");
                let value = if is_null { "".into() } else { value };
                let bytes = span.byte_range().unwrap_or_default();
                (Open::new(span, anchor_id, tag.as_deref()), Content::Scalar(value, bom + bytes.start..bom + bytes.end))
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(ended) = open.pop() else { continue };
                let content = match event {
                    Event::SequenceEnd { .. } => Content::Sequence(ended.children.clone()),
                    _ => Content::Mapping(merged(&ended.children)?),
                };
                (ended, content)
            }
            _ => continue,
        };
        nodes += 1;
        let size = 1 + ended.children.iter().map(|child| child.size).sum::<usize>();
        let depth = 1 + ended.children.iter().map(|child| child.depth).max().unwrap_or(0);
        let node = Rc::new(Node { line: ended.line, layering: ended.layering, content, size, depth });
        if ended.anchor != 0 {
            anchors.insert(ended.anchor, node.clone());
        }
        open.last_mut().map_or(&mut roots, |parent| &mut parent.children).push(node);
    }
    Ok(roots)
}

/// A mapping's own keys win over merged ones, and an earlier merge wins over a later one.
fn merged<'t>(keys_and_values: &[Rc<Node<'t>>]) -> Result<Vec<Pair<'t>>, YamlError> {
    let (mut pairs, mut sources, mut lines) = (Vec::new(), Vec::new(), HashMap::default());
    for [key, value] in keys_and_values.as_chunks().0 {
        match (key.text(), &value.content) {
            (Some("<<"), Content::Sequence(items)) => sources.extend(items),
            (Some("<<"), _) => sources.push(value),
            (Some(name), _) if let Some(first) = lines.insert(name, key.line) => {
                return Err(YamlError::new(key.line, format!("this key is already set on line {first}")));
            }
            _ => pairs.push((key.clone(), value.clone())),
        }
    }
    for pair @ (key, _) in sources.into_iter().flat_map(|source| source.pairs()) {
        if key.text().is_some_and(|name| lines.insert(name, key.line).is_none()) {
            pairs.push(pair.clone());
        }
    }
    Ok(pairs)
}
