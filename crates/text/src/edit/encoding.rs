//! Tells text from binary content, and one encoding from another.

use std::borrow::Cow;
use std::fmt;

/// How much of a file's start decides whether it is text.
const SAMPLE: usize = 8192;

/// The offset and bytes that mark a type of file.
const SIGNATURES: [(usize, &[u8], &str); 16] = [
    (0, b"\x7fELF", "ELF executable"),
    (0, b"\x89PNG", "PNG image"),
    (0, b"\xff\xd8\xff", "JPEG image"),
    (0, b"GIF87a", "GIF image"),
    (0, b"GIF89a", "GIF image"),
    (8, b"WEBPVP8", "WebP image"),
    (0, b"%PDF-", "PDF document"),
    (0, b"PK\x03\x04", "zip archive"),
    (0, b"\x1f\x8b", "gzip archive"),
    (4, b"1AY&SY", "bzip2 archive"),
    (0, b"\xfd7zXZ", "xz archive"),
    (0, b"\x28\xb5\x2f\xfd", "zstd archive"),
    (257, b"ustar\0", "tar archive"),
    (257, b"ustar  \0", "tar archive"),
    (0, b"SQLite format 3\0", "SQLite database"),
    (0, b"\0asm", "WebAssembly module"),
];

/// Content that is not text, by its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binary(pub &'static str);

const UNKNOWN: Binary = Binary("binary data");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// UTF-8, or anything else that keeps ASCII as it is.
    Plain,
    Utf8Bom,
    Utf16Le,
    Utf16Be,
}

impl Encoding {
    /// Judges a file by its start.
    pub fn of(start: &[u8]) -> Result<Self, Binary> {
        let sample = &start[..start.len().min(SAMPLE)];
        let is_marked = |at: usize, mark: &[u8]| sample.get(at..).is_some_and(|rest| rest.starts_with(mark));
        if let Some(&(_, _, kind)) = SIGNATURES.iter().find(|(at, mark, _)| is_marked(*at, mark)) {
            return Err(Binary(kind));
        }
        let marked = [Self::Utf8Bom, Self::Utf16Le, Self::Utf16Be].into_iter().find(|it| is_marked(0, it.bom()));
        let encoding = marked.unwrap_or(Self::Plain);
        let has_nul = if encoding.is_utf16() { sample.as_chunks().0.contains(&[0, 0]) } else { sample.contains(&0) };
        if has_nul { Err(UNKNOWN) } else { Ok(encoding) }
    }

    pub fn is_utf16(self) -> bool {
        matches!(self, Self::Utf16Le | Self::Utf16Be)
    }

    pub fn bom(self) -> &'static [u8] {
        match self {
            Self::Plain => b"",
            Self::Utf8Bom => b"\xef\xbb\xbf",
            Self::Utf16Le => b"\xff\xfe",
            Self::Utf16Be => b"\xfe\xff",
        }
    }

    /// Drops the BOM, and turns UTF-16 into UTF-8. Broken UTF-16 could not be written back as it was.
    pub(crate) fn decode(self, bytes: &[u8]) -> Result<Cow<'_, [u8]>, Binary> {
        let body = bytes.strip_prefix(self.bom()).unwrap_or(bytes);
        let unit = match self {
            Self::Plain | Self::Utf8Bom => return Ok(body.into()),
            Self::Utf16Le => u16::from_le_bytes,
            Self::Utf16Be => u16::from_be_bytes,
        };
        let (pairs, []) = body.as_chunks() else { return Err(UNKNOWN) };
        let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
        text.map(|text| text.into_bytes().into()).map_err(|_| UNKNOWN)
    }

    pub(crate) fn encode(self, source: &[u8]) -> Vec<u8> {
        let pair = match self {
            Self::Plain | Self::Utf8Bom => return [self.bom(), source].concat(),
            Self::Utf16Le => u16::to_le_bytes,
            Self::Utf16Be => u16::to_be_bytes,
        };
        self.bom().iter().copied().chain(String::from_utf8_lossy(source).encode_utf16().flat_map(pair)).collect()
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Plain => "UTF-8",
            Self::Utf8Bom => "UTF-8 with a BOM",
            Self::Utf16Le => "UTF-16LE",
            Self::Utf16Be => "UTF-16BE",
        })
    }
}
