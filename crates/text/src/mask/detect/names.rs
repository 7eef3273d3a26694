//! What a field's name says about its value.

use crate::mask::bytes::ends_with_any_case;
use crate::mask::word_set::WordSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// Any value is secret, even a number.
    Password,
    /// Any value is secret but a small number, a duration or a URL.
    Token,
    /// Secret if the value looks like a credential.
    Suspect,
    /// As `Suspect`, and also `user:password` in the clear or in base64.
    Login,
    /// Secret if the value looks random.
    Vague,
    /// A bare `key`: secret if the value looks random and not like a digest or an id.
    BareKey,
    Authorization,
    Cookie,
}

/// Every name that [`classify`] accepts contains one of these.
pub(super) const STEMS: &str = "pass pw secret token key auth cred cookie salt pepper claim psk sig _pin _pat jwt";

pub(super) const LONGEST_NAME: usize = 200;

const PASSWORD_ENDINGS: [&str; 6] = ["password", "passwd", "passphrase", "passcode", "secret", "pwd"];
static PASSWORDS: WordSet = WordSet::new("pw dbpw rootpw bindpw adminpw userpw psk masterauth passwort passwordhash");
static TOKENS: WordSet = WordSet::new("salt pepper secretkeybase");
static SUSPECTS: WordSet = WordSet::new("passwords tokens credential credentials cred creds claim jwt");
static LOGINS: WordSet = WordSet::new("auth basicauth oauth");
static SIGNATURES: WordSet = WordSet::new("sig signature");

static NOT_PASSWORDS: WordSet = WordSet::new(
    "bypass compass encompass surpass trespass overpass underpass lowpass highpass bandpass multipass
     askpass getpass subpass renderpass lastpass oldpwd nopasswd nopassword nopass chpasswd gpasswd mkpasswd",
);
/// Before `pass`: web servers' forwarding directives, and rounds of work.
static OTHER_PASSES: WordSet =
    WordSet::new("proxy fastcgi uwsgi scgi grpc memcached first second single multi two render low high by");
/// Before a secret word, these make it a switch.
static SWITCHES: WordSet =
    WordSet::new("no has is use show hide skip ask prompt allow enable disable empty forgot max min num total");
/// Before `key`.
static SECRET_KEYS: WordSet = WordSet::new(
    "api secret private priv access app application master encryption encrypt enc crypt crypto cipher
     signing sign auth license licence preshared shared pass client server admin service account
     session cookie jwt hmac aes setup stream unseal recovery deploy root write agent security",
);
static PUBLIC_KEYS: WordSet = WordSet::new(
    "public pub publishable primary foreign unique sort partition cache gpg pgp apt routing idempotency
     host site hot short lookup index row group object map parent order translation label meta
     topology dedup lock authorized trusted",
);
/// After a secret word, these still name the secret.
static FORMS: WordSet =
    WordSet::new("b base hash hashed hex value data string str plain plaintext raw encoded old new");
/// After a secret word, these name a fact about the secret.
static FACTS: WordSet = WordSet::new(
    "file files filename path dir directory folder location url uri endpoint host port address addr name
     names id ids ref arn user username email type kind mode method methods scheme format algorithm algo
     alg encoding encryption provider backend store storage manager source driver class engine length len
     size bits min max count limit usage rounds iterations cost ttl timeout age lifetime duration expiry
     expire expires expiration validity interval days hours minutes seconds at time date version enabled
     enable disabled disable required optional authentication auth policy strength complexity pattern
     regex reset prompt label hint placeholder title text message error field param header prefix suffix
     command cmd stdin env var issuer audience scope scopes fingerprint public pub status domain",
);

pub(super) fn classify(name: &[u8]) -> Option<Kind> {
    if name.len() > LONGEST_NAME {
        return None;
    }
    let mut words = split(name);
    while words.len() > 1 && words.last().is_some_and(|word| FORMS.contains(word)) {
        words.pop();
    }
    let before = |index: usize| index.checked_sub(1).map_or(&b""[..], |previous| words[previous]);
    let last = words.len().checked_sub(1)?;
    if let Some(kind) = last_word(words[last], before(last), is_variable(name)) {
        let is_switch = matches!(kind, Kind::Password | Kind::Token) && SWITCHES.contains(before(last));
        return Some(if is_switch { Kind::Vague } else { kind });
    }

    // As in `PASSWORD_ADMIN`. Earlier parts of a dotted key are sections, named as their owner likes.
    let section_end = name.iter().rposition(|&byte| byte == b'.');
    let first_own = section_end.map_or(0, |dot| split(&name[..dot]).len());
    for index in (first_own..last).rev() {
        if FACTS.contains(words[index + 1]) {
            return None;
        }
        match inner_word(words[index], before(index)) {
            Some(Kind::Password) if is_variable(name) && !SWITCHES.contains(before(index)) => {
                return Some(Kind::Token);
            }
            Some(_) => return Some(Kind::Suspect),
            None => {}
        }
    }
    None
}

/// Whether the name is written as environment variables are.
pub(super) fn is_variable(name: &[u8]) -> bool {
    let last_part = name.rsplit(|&byte| byte == b'_').next().unwrap_or(name);
    !last_part.iter().any(u8::is_ascii_lowercase) && !name.starts_with(b"-")
}

/// Whether the name has several words, which prose would have kept apart.
pub(super) fn is_compound(name: &[u8]) -> bool {
    split(name).len() > 1
}

fn inner_word(word: &[u8], before: &[u8]) -> Option<Kind> {
    if PASSWORD_ENDINGS.iter().any(|ending| ends_with_any_case(word, ending)) {
        return (!NOT_PASSWORDS.contains(word)).then_some(Kind::Password);
    }
    let is_secret_key = key_qualifier(word, before).is_some_and(|qualifier| SECRET_KEYS.contains(qualifier));
    (is_secret_key || ends_with_any_case(word, "token")).then_some(Kind::Token)
}

fn last_word(word: &[u8], before: &[u8], is_variable: bool) -> Option<Kind> {
    let is = |wanted: &str| word.eq_ignore_ascii_case(wanted.as_bytes());
    let is_alone = before.is_empty();
    if is_alone && !is_variable && is("pass") {
        Some(Kind::Token)
    } else if ends_with_any_case(word, "pass") {
        let is_other =
            NOT_PASSWORDS.contains(word) || !is_variable && (OTHER_PASSES.contains(before) || is("proxypass"));
        (!is_other).then_some(Kind::Password)
    } else if let Some(kind) = inner_word(word, before) {
        Some(kind)
    } else if let Some(qualifier) = key_qualifier(word, before) {
        match qualifier {
            _ if PUBLIC_KEYS.contains(qualifier) => None,
            _ if is_variable && is("key") => Some(Kind::Suspect),
            [] => Some(Kind::BareKey),
            _ => Some(Kind::Vague),
        }
    } else if PASSWORDS.contains(word) || is("pin") && is_variable && !is_alone && !before.eq_ignore_ascii_case(b"gpio")
    {
        Some(if is("pin") { Kind::Token } else { Kind::Password })
    } else if TOKENS.contains(word) {
        Some(Kind::Token)
    } else if SUSPECTS.contains(word) || is("keys") && SECRET_KEYS.contains(before) {
        Some(Kind::Suspect)
    } else if LOGINS.contains(word) {
        Some(Kind::Login)
    } else if SIGNATURES.contains(word) || is("pat") && !is_alone {
        Some(Kind::Vague)
    } else if is("authorization") {
        Some(Kind::Authorization)
    } else {
        is("cookie").then_some(Kind::Cookie)
    }
}

/// What kind of key the word names: `api` for both `apikey` and `api_key`.
fn key_qualifier<'n>(word: &'n [u8], before: &'n [u8]) -> Option<&'n [u8]> {
    let joined = &word[..word.len().saturating_sub("key".len())];
    ends_with_any_case(word, "key").then_some(if joined.is_empty() { before } else { joined })
}

/// Splits at everything but letters, and at the humps of camelCase.
fn split(name: &[u8]) -> Vec<&[u8]> {
    let mut words = Vec::with_capacity(8);
    for run in name.split(|byte| !byte.is_ascii_alphabetic()).filter(|run| !run.is_empty()) {
        let mut start = 0;
        for at in 1..run.len() {
            let starts_word = run[at - 1].is_ascii_lowercase() || run.get(at + 1).is_some_and(u8::is_ascii_lowercase);
            if run[at].is_ascii_uppercase() && starts_word {
                words.push(&run[start..at]);
                start = at;
            }
        }
        words.push(&run[start..]);
    }
    words
}
