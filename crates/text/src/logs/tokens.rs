//! Splits an event into words and says which of them are variable parts.

use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

use foldhash::fast::FixedState;

/// Words past this many are compared only as a whole.
const MOST_TOKENS: usize = 256;

pub const VARIABLE_HASH: u32 = 0;
/// A `PossibleStatus` hashes to its own value.
pub const STATUS_HASHES: Range<u32> = 100..600;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Class {
    Word,
    /// A number, time, id, address or duration. Its text is ignored.
    Variable,
    /// A path, URL or mail address, compared without the parts that hold digits.
    Path,
    /// An exit code, errno or status, named as one by the word before it.
    Code,
    /// Shaped like an error code: `ORA-00942`, or the number in `Error 1045`.
    PossibleCode,
    /// A number that is an HTTP status, unless other numbers turn up in its place.
    PossibleStatus,
}

#[derive(Clone)]
pub struct Token {
    pub class: Class,
    pub hash: u32,
    pub span: Range<usize>,
}

#[derive(Default)]
pub struct Tokens {
    pub list: Vec<Token>,
    /// Of the words that did not fit in `list`.
    pub overflow_hash: u64,
    /// Equal for events that differ only in variable parts.
    pub hash: u64,
}

const LETTER: u8 = 1;
const HEX_LETTER: u8 = 2;
const DIGIT: u8 = 4;
const JOINER: u8 = 8;
const SLASH: u8 = 16;

const BYTE_CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'0'..=b'9' => DIGIT,
            b'a'..=b'f' | b'A'..=b'F' => HEX_LETTER,
            b'g'..=b'z' | b'G'..=b'Z' | 0x80.. => LETTER,
            b'_' | b'-' | b'.' | b'+' | b'%' => JOINER,
            b'/' | b'@' => SLASH,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

/// `word` in lower case, to look up among keywords. One too long to be a keyword stays as it is.
pub fn lowercase<'a>(word: &'a [u8], buffer: &'a mut [u8; 16]) -> &'a [u8] {
    if !word.iter().any(u8::is_ascii_uppercase) {
        return word;
    }
    let Some(lower) = buffer.get_mut(..word.len()) else { return word };
    lower.iter_mut().zip(word).for_each(|(to, from)| *to = from.to_ascii_lowercase());
    lower
}

pub fn mix(hash: u64, value: u64) -> u64 {
    let product = u128::from(hash ^ value ^ 0x2545_f491_4f6c_dd1d) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

pub fn hash_bytes(bytes: &[u8]) -> u32 {
    let mut hasher = FixedState::default().build_hasher();
    hasher.write(bytes);
    hasher.finish() as u32
}

impl Tokens {
    pub fn read(&mut self, text: &[u8]) {
        self.list.clear();
        (self.hash, self.overflow_hash) = (0, 0);
        let (mut at, mut previous, mut previous_class) = (0, 0..0, Class::Word);
        loop {
            at += text[at..].iter().take_while(|&&b| BYTE_CLASSES[usize::from(b)] == 0).count();
            if at == text.len() {
                return;
            }
            let start = at;
            let seen = scan_word(text, &mut at);
            let (class, hash) = if seen & SLASH != 0 {
                // A query string belongs to its URL.
                at += text[at..].iter().take_while(|b| !b" \t\n\"',)]".contains(b)).count();
                (Class::Path, hash_path(&text[start..at]))
            } else {
                classify(&text[start..at], seen, &text[previous.clone()])
            };
            // A time, or an address with its port, is one variable however many parts it has.
            if previous_class == Class::Variable && seen & DIGIT != 0 && text[start - 1] == b':' {
                previous = start..at;
                continue;
            }
            self.push(Token { class, hash, span: start..at });
            // Size, referrer and user agent do not make a request another kind of request.
            if class == Class::Code && text[previous.end..start] == *b"\" " && is_protocol(&text[previous]) {
                at += memchr::memchr(b'\n', &text[at..]).unwrap_or(text.len() - at);
            }
            (previous, previous_class) = (start..at, class);
        }
    }

    fn push(&mut self, token: Token) {
        self.hash = mix(self.hash, u64::from(token.hash) << 8 | token.class as u64);
        if self.list.len() < MOST_TOKENS {
            self.list.push(token);
        } else {
            self.overflow_hash = mix(self.overflow_hash, token.hash.into());
        }
    }
}

/// Moves past a word, and returns the classes of its bytes.
fn scan_word(text: &[u8], at: &mut usize) -> u8 {
    let mut seen = 0;
    while let Some(class @ 1..) = text.get(*at).map(|&byte| BYTE_CLASSES[usize::from(byte)]) {
        seen |= class;
        *at += 1;
    }
    seen
}

fn is_variable(seen: u8, len: usize) -> bool {
    seen & DIGIT != 0 || (seen == HEX_LETTER && len >= 6)
}

fn classify(word: &[u8], seen: u8, previous: &[u8]) -> (Class, u32) {
    if !is_variable(seen, word.len()) {
        return (Class::Word, hash_bytes(word));
    }
    let word = word.trim_suffix(b".");
    match (word.len() <= 10).then(|| code_class(word, previous)).flatten() {
        Some(Class::PossibleStatus) => {
            (Class::PossibleStatus, word.iter().fold(0, |n, digit| n * 10 + u32::from(digit - b'0')))
        }
        Some(class) => (class, hash_bytes(word)),
        None => (Class::Variable, VARIABLE_HASH),
    }
}

fn code_class(word: &[u8], previous: &[u8]) -> Option<Class> {
    let digits = word.trim_prefix(b"-");
    if digits.len() > 5 || !digits.iter().all(u8::is_ascii_digit) {
        let prefix = word.iter().take_while(|b| b.is_ascii_uppercase() || **b == b'-').count();
        let vendor_code =
            word[0].is_ascii_uppercase() && word.len() - prefix >= 3 && word[prefix..].iter().all(u8::is_ascii_digit);
        let named = previous.ends_with(b"code") || previous == b"SQLSTATE";
        return (vendor_code || named || word.starts_with(b"0x8")).then_some(Class::PossibleCode);
    }
    match lowercase(previous, &mut [0; 16]) {
        b"status" | b"code" | b"errno" | b"exit" | b"exited" | b"signal" | b"rc" | b"http" | b"statuscode"
        | b"status_code" | b"exitcode" | b"exit_code" | b"exit_status" | b"errorcode" | b"error_code" | b"sqlstate" => {
            Some(Class::Code)
        }
        b"error" | b"err" | b"returned" => Some(Class::PossibleCode),
        _ if is_protocol(previous) => Some(Class::Code),
        _ => is_http_status(word).then_some(Class::PossibleStatus),
    }
}

fn is_protocol(word: &[u8]) -> bool {
    word.starts_with(b"HTTP/")
}

fn is_http_status(word: &[u8]) -> bool {
    matches!(
        word,
        [b'2' | b'3', b'0', _]
            | [b'4' | b'5', b'0'..=b'2', _]
            | b"101"
            | b"431"
            | b"444"
            | b"451"
            | b"499"
            | b"530"
            | b"599"
    )
}

fn hash_path(path: &[u8]) -> u32 {
    let without_query = &path[..memchr::memchr(b'?', path).unwrap_or(path.len())];
    let hash = without_query.split(|&byte| byte == b'/').fold(0, |hash, segment| {
        let seen = segment.iter().fold(0, |seen, &byte| seen | BYTE_CLASSES[usize::from(byte)]);
        mix(hash, if is_variable(seen, segment.len()) { 0 } else { hash_bytes(segment).into() })
    });
    hash as u32
}
