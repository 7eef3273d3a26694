//! Decides which events are of one kind.
//!
//! Numbers and ids show by their shape that they are variable. Names and paths do not, so they are
//! learnt: events that are nearly alike form a family, and a place in which the family has had many
//! different words stops counting. In a warning or an error, ordinary words always count.

use foldhash::HashMap;

use super::Level;
use super::tokens::{Class, STATUS_HASHES, Token, Tokens, VARIABLE_HASH, lowercase, mix};

/// A hash of what the events of one kind have in common.
pub type Kind = u64;

const MOST_KNOWN_SHAPES: usize = 14_000;
const MOST_FAMILIES_ALIKE: usize = 24;
const MOST_FAMILY_BYTES: usize = 1024 * 1024;
const FAMILY_OVERHEAD: usize = 256;

/// How many different values make a place variable.
type Variety = u8;
const NEVER_VARIABLE: Variety = Variety::MAX;

#[derive(Default)]
pub struct Kinds {
    tokens: Tokens,
    varieties: Vec<Variety>,
    known_shapes: HashMap<u64, Kind>,
    /// By level, length and the words that must be equal.
    families: HashMap<u64, Vec<Family>>,
    family_bytes: usize,
    has_learnt: bool,
}

struct Family {
    /// Token hashes of the first member.
    founder: Vec<u32>,
    /// In order of index; only the places where some member differed.
    places: Vec<Place>,
}

struct Place {
    index: usize,
    values: Vec<u32>,
    variable: bool,
}

impl Kinds {
    pub fn of(&mut self, level: Level, text: &str) -> Kind {
        self.tokens.read(text.as_bytes());
        let shape = mix(self.tokens.hash, level as u64);
        if let Some(&kind) = self.known_shapes.get(&shape) {
            return kind;
        }
        if self.known_shapes.len() >= MOST_KNOWN_SHAPES {
            self.known_shapes.clear();
        }
        if self.family_bytes > MOST_FAMILY_BYTES {
            self.forget_families();
        }
        let kind = self.learn(level, text);
        self.known_shapes.insert(shape, kind);
        kind
    }

    /// The kind of an earlier event, given everything learnt since.
    pub fn revised(&mut self, kind: Kind, level: Level, text: &str) -> Kind {
        if !self.has_learnt {
            return kind;
        }
        self.tokens.read(text.as_bytes());
        let outline = self.outline(level, text);
        let alike = self.families.get(&outline).map_or(&[][..], Vec::as_slice);
        let family = alike.iter().find(|f| f.admits(&self.tokens.list, &self.varieties));
        family.map_or(kind, |family| family.kind(outline, &self.tokens.list))
    }

    fn learn(&mut self, level: Level, text: &str) -> Kind {
        let outline = self.outline(level, text);
        let tokens = &self.tokens.list;
        let alike = self.families.entry(outline).or_default();
        if let Some(family) = alike.iter_mut().find(|f| f.admits(tokens, &self.varieties)) {
            self.family_bytes += family.note_differences(tokens, &self.varieties);
            self.has_learnt |= family.has_variables();
            return family.kind(outline, tokens);
        }
        let family = Family { founder: tokens.iter().map(|t| t.hash).collect(), places: Vec::new() };
        let kind = family.kind(outline, tokens);
        if alike.len() >= MOST_FAMILIES_ALIKE {
            let Some(idle) = alike.iter().position(|f| !f.has_variables()) else { return kind };
            self.family_bytes = self.family_bytes.saturating_sub(alike.remove(idle).bytes());
        }
        self.family_bytes += family.bytes();
        alike.push(family);
        kind
    }

    /// Hashes what all of a family must share, and notes how freely each other token may vary.
    fn outline(&mut self, level: Level, text: &str) -> u64 {
        self.varieties.clear();
        let mut outline = mix(self.tokens.overflow_hash, level as u64);
        let mut previous: &[u8] = &[];
        for token in &self.tokens.list {
            let variety = variety(token.class, previous, level);
            outline = mix(outline, if variety == NEVER_VARIABLE { token.hash.into() } else { 0 });
            self.varieties.push(variety);
            previous = &text.as_bytes()[token.span.clone()];
        }
        outline
    }

    fn forget_families(&mut self) {
        self.families.retain(|_, alike| {
            alike.retain(Family::has_variables);
            !alike.is_empty()
        });
        self.family_bytes = self.families.values().flatten().map(Family::bytes).sum();
        if self.family_bytes > MOST_FAMILY_BYTES / 2 {
            self.families.clear();
            self.family_bytes = 0;
        }
    }
}

const NAME_VARIETY: Variety = 4;
const ROUTINE_WORD_VARIETY: Variety = 6;

fn variety(class: Class, previous: &[u8], level: Level) -> Variety {
    let routine = level < Level::Warn;
    match class {
        Class::Code => NEVER_VARIABLE,
        Class::PossibleCode | Class::PossibleStatus => 24,
        Class::Variable => NAME_VARIETY,
        _ if introduces_name(previous) => NAME_VARIETY,
        Class::Path if routine => NAME_VARIETY,
        Class::Path => 10,
        Class::Word if routine => ROUTINE_WORD_VARIETY,
        Class::Word if matches!(previous, b"for" | b"by" | b"from") => 16,
        Class::Word => NEVER_VARIABLE,
    }
}

fn introduces_name(word: &[u8]) -> bool {
    [b"_id".as_slice(), b"-id", b"Id", b"ID"].iter().any(|suffix| word.ends_with(suffix))
        || matches!(
            lowercase(word, &mut [0; 16]),
            b"user" | b"username" | b"user_name" | b"account" | b"customer" | b"tenant" | b"email" | b"id"
        )
}

impl Family {
    /// Whether at most a third of the ordinary words differ from the founder's.
    fn admits(&self, tokens: &[Token], varieties: &[Variety]) -> bool {
        let (mut words, mut different) = (0, 0);
        for ((token, &founder), &variety) in tokens.iter().zip(&self.founder).zip(varieties) {
            let is_word = variety == ROUTINE_WORD_VARIETY;
            words += usize::from(is_word);
            different += usize::from(is_word && token.hash != founder);
        }
        different * 3 <= words
    }

    /// Returns the bytes that this took.
    fn note_differences(&mut self, tokens: &[Token], varieties: &[Variety]) -> usize {
        let mut grown = 0;
        for (index, (token, &founder)) in tokens.iter().zip(&self.founder).enumerate() {
            if token.hash == founder {
                continue;
            }
            let at = self.places.binary_search_by_key(&index, |p| p.index).unwrap_or_else(|at| {
                self.places.insert(at, Place { index, values: vec![founder], variable: false });
                grown += FAMILY_OVERHEAD / 2;
                at
            });
            let place = &mut self.places[at];
            if !place.variable && !place.values.contains(&token.hash) {
                place.values.push(token.hash);
                // Where other numbers turn up too, 404 is just another number.
                let among_numbers = place.values.contains(&VARIABLE_HASH)
                    && place.values.iter().any(|value| STATUS_HASHES.contains(value));
                place.variable = among_numbers || place.values.len() >= varieties[index].into();
            }
        }
        grown
    }

    fn kind(&self, outline: u64, tokens: &[Token]) -> Kind {
        let mut variables = self.places.iter().filter(|p| p.variable).map(|p| p.index).peekable();
        tokens.iter().enumerate().fold(outline, |kind, (index, token)| {
            mix(kind, if variables.next_if_eq(&index).is_some() { 0 } else { token.hash.into() })
        })
    }

    fn has_variables(&self) -> bool {
        self.places.iter().any(|place| place.variable)
    }

    fn bytes(&self) -> usize {
        FAMILY_OVERHEAD + size_of_val(&self.founder[..]) + self.places.len() * FAMILY_OVERHEAD / 2
    }
}
