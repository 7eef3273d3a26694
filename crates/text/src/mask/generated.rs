//! Secrets that Quaymaster makes. Their shape gives them away, so they are masked under any name.

/// With both cases and a digit, for programs that insist on them.
pub(super) const PREFIX: &str = "Qms3c";
/// 160 bits, and 32 characters with the prefix, which is the length that many programs want of a key.
pub(super) const RANDOM_LENGTH: usize = 27;

/// Letters and digits need no quoting in a URL, a shell or SQL.
const ALPHABET: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/// The secret for `name`. The same `entropy` gives the same one.
pub fn generate_secret(entropy: &[u8; 32], name: &str) -> String {
    let mut stream = blake3::Hasher::new_keyed(entropy).update(name.as_bytes()).finalize_xof();
    let bytes = std::iter::repeat_with(|| {
        let mut byte = [0];
        stream.fill(&mut byte);
        byte[0]
    });
    let letters = bytes.filter_map(|byte| ALPHABET.get(usize::from(byte % 64))).map(|&letter| char::from(letter));
    PREFIX.chars().chain(letters.take(RANDOM_LENGTH)).collect()
}
