//! Tokens and hashes that their own prefix gives away.

use super::values::{has_both_cases, looks_like_credential};
use crate::mask::bytes::{byte_before, is_base64, is_identifier, skip, skip_back, within};
use crate::mask::finding::Finding;
use crate::mask::generated;
use crate::mask::tag::follows_mask;

/// A token is judged by this much, so that rejecting it is cheap.
const LONGEST_JUDGED: usize = 128;

#[derive(Clone, Copy, PartialEq)]
enum Body {
    /// Letters, digits and `_`.
    Word,
    /// Also `-`.
    Dashed,
    /// Also `-` and `.`.
    Dotted,
    Base64,
    /// Also `$`, `,` and `=`, between the parts of a password hash.
    Crypt,
    /// Segments of a URL's path.
    Path,
}

pub(super) struct Shape {
    /// Separated by `|`.
    prefixes: &'static str,
    body: Body,
    shortest_body: usize,
    /// The prefix only leads up to the secret, and stays visible.
    is_context: bool,
}

const fn token(prefixes: &'static str, body: Body, shortest_body: usize) -> Shape {
    Shape { prefixes, body, shortest_body, is_context: false }
}

const fn after(prefixes: &'static str, body: Body, shortest_body: usize) -> Shape {
    Shape { prefixes, body, shortest_body, is_context: true }
}

static SHAPES: &[Shape] = &[
    token(generated::PREFIX, Body::Word, generated::RANDOM_LENGTH),
    token("qmt_", Body::Word, 32),
    // GitHub, GitLab, Docker Hub, npm, PyPI, Hugging Face
    token("ghp_|gho_|ghu_|ghs_|ghr_|github_pat_", Body::Word, 20),
    token("glpat-|glrt-|gldt-|glptt-|glcbt-", Body::Dotted, 20),
    token("dckr_pat_|dckr_oat_|pypi-AgE", Body::Dashed, 20),
    token("npm_|hf_", Body::Word, 30),
    // AWS, Google, DigitalOcean, Vault, Tailscale, Swarm, age
    token("AKIA|ASIA", Body::Word, 16),
    token("AIza|GOCSPX-|ya29.", Body::Dashed, 24),
    token("dop_v1_|doo_v1_|dor_v1_|hvs.|hvb.", Body::Dashed, 24),
    token("tskey-|SWMTKN-1-|AGE-SECRET-KEY-1", Body::Dashed, 16),
    token("SWMKEY-1-", Body::Base64, 32),
    // Slack, Stripe, SendGrid, OpenAI and Anthropic, Grafana, Portainer
    token("xoxb-|xoxp-|xoxa-|xoxr-|xoxs-|xapp-", Body::Dashed, 16),
    token("sk_live_|sk_test_|rk_live_|rk_test_|whsec_", Body::Word, 16),
    token("SG.", Body::Dotted, 60),
    token("sk-", Body::Dashed, 32),
    token("glsa_|glc_|ptr_", Body::Base64, 32),
    // Cloudflare's tunnel tokens, before the JSON Web Tokens that they resemble
    token("eyJhIjoi", Body::Base64, 100),
    token(JWT, Body::Dotted, 24),
    // The armour of a private key, itself in base64
    token(
        "LS0tLS1CRUdJTiBSU0EgUFJJ|LS0tLS1CRUdJTiBQUklWQVRF|LS0tLS1CRUdJTiBFQyBQUklW|LS0tLS1CRUdJTiBPUEVOU1NI",
        Body::Base64,
        16,
    ),
    // Password hashes, also with the doubled `$` of Compose files
    token("$2a$|$2b$|$2y$|$apr1$|$1$|$5$|$6$|$y$|$argon2|$pbkdf2|$scrypt$", Body::Crypt, 20),
    after("{SHA}|{SSHA}", Body::Base64, 20),
    after("Bearer |bearer ", Body::Dotted, 16),
    // URLs that are credentials
    after(
        "hooks.slack.com/|discord.com/api/webhooks/|discordapp.com/api/webhooks/|office.com/webhookb2/",
        Body::Path,
        20,
    ),
    after("api.telegram.org/bot|hc-ping.com/|tgram://|pover://|discord://|slack://", Body::Path, 20),
    after("/api/webhook/|/api/push/", Body::Dashed, 10),
];

const JWT: &str = "eyJ";

pub(super) fn prefixes() -> impl Iterator<Item = (&'static str, &'static Shape)> {
    SHAPES.iter().flat_map(|shape| shape.prefixes.split('|').map(move |prefix| (prefix, shape)))
}

impl Body {
    fn allows(self, byte: u8) -> bool {
        match self {
            Body::Word => is_identifier(byte),
            Body::Dashed => is_identifier(byte) || byte == b'-',
            Body::Dotted => is_identifier(byte) || b"-.".contains(&byte),
            Body::Base64 => is_base64(byte) || byte == b'=',
            Body::Crypt => byte.is_ascii_alphanumeric() || b"./$+=".contains(&byte),
            Body::Path => is_identifier(byte) || b"-/:@".contains(&byte),
        }
    }

    fn end(self, text: &[u8], start: usize) -> usize {
        let mut end = skip(text, start, |byte| self.allows(byte));
        // Argon2 separates its parameters with commas; Traefik separates users with them.
        while self == Body::Crypt && matches!(text[end..], [b',', b't' | b'p' | b'r', b'=', ..]) {
            end = skip(text, end + 1, |byte| self.allows(byte));
        }
        if self == Body::Dotted { skip_back(text, end, end - start, |byte| byte == b'.') } else { end }
    }
}

impl Shape {
    /// Reads the token whose prefix is at `at`, and returns where to look for the next.
    pub(super) fn read(&self, text: &[u8], at: usize, found: &mut Vec<Finding>) -> usize {
        let is_after_escape = matches!(text[..at], [.., b'\\', b'n' | b't'] | [.., b'%', _, _]);
        let continues_word =
            byte_before(text, at).is_ascii_alphanumeric() && !is_after_escape || follows_mask(text, at);
        if text[at].is_ascii_alphanumeric() && continues_word {
            return at;
        }
        let Some(prefix) = self.prefixes.split('|').find(|prefix| text[at..].starts_with(prefix.as_bytes())) else {
            return at;
        };
        let body = at + prefix.len();
        let head = &text[body..self.body.end(within(text, body, LONGEST_JUDGED), body)];
        if head.len() < self.shortest_body || !self.fits(head) {
            return at;
        }
        let end = self.body.end(text, body);
        if self.prefixes == JWT && memchr::memchr_iter(b'.', &text[body..end]).count() < 2 {
            // Base64 of any JSON starts alike, but only a token has three parts.
            return end;
        }
        let doubled = usize::from(self.body == Body::Crypt && byte_before(text, at) == b'$');
        found.push(Finding::plain(if self.is_context { body } else { at - doubled }..end));
        end
    }

    /// Tells a token from an identifier that happens to start as one does, like `npm_config_cache`.
    fn fits(&self, body: &[u8]) -> bool {
        let longest_part = body.split(|byte| b"_-".contains(byte)).map(<[u8]>::len).max().unwrap_or_default();
        let is_unusual = looks_like_credential(body) || has_both_cases(body) && longest_part >= 20;
        is_unusual && longest_part >= 10 || longest_part == body.len() && !self.is_context
    }
}
