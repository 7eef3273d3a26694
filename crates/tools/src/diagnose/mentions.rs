//! The peers that a container's settings and log name.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use quaymaster_model::docker::Container;
use regex::{Captures, Regex};

use crate::prelude::regex;
use crate::reach::usual_port;

const HOST: &str = r"(?<host>\[::1\]|[A-Za-z0-9][A-Za-z0-9_.-]*)";
static FORMS: LazyLock<[Regex; 5]> = LazyLock::new(|| {
    [
        format!(r"(?<scheme>[a-z][a-z0-9+]*)://(?:(?<user>[^:@/\s]*)(?::(?<password>[^\s/]*))?@)?{HOST}(?::(?<port>[0-9]{{1,5}}))?"),
        format!(r"(?<user>[^:\s=]+):(?<password>\S*)@tcp\({HOST}:(?<port>[0-9]{{1,5}})"),
        format!(r"(?:^|[\s=,;('\x22]){HOST}:(?<port>[0-9]{{2,5}})(?:$|[^0-9:.A-Za-z]|[:.](?:$|\s))"),
        format!(r"(?i)(?:\bhost[= ]|\bserver=|\s-h |server at |\bnc(?: -\w+| [0-9]+\b)* )[\x22']?{HOST}[\x22']?(?: \([^)]*\))?[,;]? ?(?:-p |port[= ]|--port[= ])?(?<port>[0-9]{{2,5}})\b"),
        r"\s(?<host>::1):(?<port>[0-9]{2,5})\b".to_owned(),
    ]
    .map(|pattern| regex(&pattern))
});
static LOOKUP_FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?i)resolv|lookup|ENOTFOUND|EAI_|bad address|host not found|unknown ?host|no such host|name or service|getaddrinfo|host name",
    )
});
/// Settings that say where a program listens, or where a browser finds it.
static NOT_A_PEER: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        "(?i)PUBLIC|EXTERNAL|BROWSER|ORIGIN|CORS|REDIRECT|CALLBACK|DOMAIN|FRONTEND|^VITE_|^REACT_APP|ALLOWED|TRUSTED|\
         NO_PROXY|ADVERTISE|LISTEN|BIND|HEALTH|^HOST(?:NAME)?$|VIRTUAL_HOST",
    )
});
/// The same, where they name loopback.
static OWN_ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| regex("(?i)(?:^|APP_|SITE_|ROOT_|NEXTAUTH_|WEB_)URL$|^BASE_URL|_URLS$"));
/// As in JDBC's, libpq's and ADO's connection strings.
static KEYWORDS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    ["user|username|user id|uid", "password|pwd"].map(|key| regex(&format!(r"(?i)\b(?:{key})='?([^\s&;']+)")))
});
static LISTENING_OPTION: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)(?:\s-[pblS]|listen\S*|bind\S*|runserver|--host|--addr\S*)[ =]\S+"));
const HOST_ENDINGS: [&str; 7] = ["HOSTNAME", "HOST", "SERVER", "ADDRESS", "ADDR", "ENDPOINT", "URL"];
const USER_ENDINGS: [&str; 3] = ["USERNAME", "USER", "LOGIN"];
const PASSWORD_ENDINGS: [&str; 4] = ["PASSWORD", "PASSWD", "PASS", "PWD"];
const LONGEST_VALUE: usize = 8 << 10;

#[derive(Clone, PartialEq, Eq)]
pub enum Source {
    Variable(String),
    Command,
    Log,
}

#[derive(Clone)]
pub struct Mention {
    pub source: Source,
    pub host: String,
    pub port: Option<u16>,
    pub is_web: bool,
    pub account: Option<Account>,
}

#[derive(Clone)]
pub struct Account {
    /// The variable or option that holds the password.
    pub holder: String,
    pub user: Option<String>,
    pub password: String,
}

impl Mention {
    fn bare(source: Source, host: &str, port: Option<u16>) -> Self {
        Self { source, host: host.to_owned(), port, is_web: false, account: None }
    }

    pub fn is_loopback(&self) -> bool {
        matches!(self.host.as_str(), "localhost" | "127.0.0.1" | "[::1]" | "::1")
    }

    /// Such as `DB_URL names db:5432`.
    pub fn in_words(&self) -> String {
        let source = match &self.source {
            Source::Variable(name) => name,
            Source::Command => "its command",
            Source::Log => "its log",
        };
        format!("{source} names {}{}", self.host, self.port.map(|port| format!(":{port}")).unwrap_or_default())
    }
}

pub fn in_settings(container: &Container) -> Vec<Mention> {
    let mut mentions = Vec::new();
    let meant = container.variables().filter(|(name, value)| value.len() < LONGEST_VALUE && !NOT_A_PEER.is_match(name));
    for (name, value) in meant {
        let (source, prefix) = (Source::Variable(name.to_owned()), prefix_before(name, &HOST_ENDINGS));
        let mut found = in_text(value, &source);
        let is_bare_host = !value.is_empty() && value.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
        if let Some(prefix) = prefix.filter(|_| is_bare_host) {
            let port = container.variable(&format!("{prefix}PORT")).and_then(|port| port.parse().ok());
            found.push(Mention::bare(source, value, port.or(kind_port(prefix))));
        }
        found.retain(|mention| !mention.is_loopback() || !OWN_ADDRESS.is_match(name));
        for mention in found.iter_mut().filter(|it| it.account.is_none()) {
            mention.account = account_in(name, value).or_else(|| account_under(container, prefix?));
        }
        mentions.extend(found);
    }
    let command: Vec<&str> = container.words("/Args").collect();
    let command = format!("{} {}", container.text("/Path").unwrap_or_default(), command.join(" "));
    mentions.extend(in_text(&LISTENING_OPTION.replace_all(&command, ""), &Source::Command));
    mentions
}

/// In a line about a failed lookup, any word may be the name.
pub fn in_failure(line: &str) -> Vec<Mention> {
    let mut mentions = in_text(line, &Source::Log);
    if LOOKUP_FAILURE.is_match(line) {
        let words = line.split(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c)).filter(|word| word.len() > 1);
        mentions.extend(words.map(|word| Mention::bare(Source::Log, word, None)));
    }
    mentions
}

fn in_text(text: &str, source: &Source) -> Vec<Mention> {
    let mention = |found: Captures<'_>| {
        let part = |name| found.name(name).map(|part| part.as_str());
        let decoded = |name| {
            part(name).filter(|it| !it.is_empty()).map(|it| percent_decode_str(it).decode_utf8_lossy().into_owned())
        };
        let holder = match source {
            Source::Variable(name) => Some(name.clone()),
            Source::Command => Some("its command".to_owned()),
            Source::Log => None,
        };
        Mention {
            source: source.clone(),
            host: found["host"].to_owned(),
            port: part("port").and_then(|port| port.parse().ok()).or(part("scheme").and_then(usual_port)),
            is_web: matches!(part("scheme"), Some("http" | "https" | "ws" | "wss")),
            account: holder.zip(decoded("password")).map(|(holder, password)| Account {
                holder,
                user: decoded("user"),
                password,
            }),
        }
    };
    FORMS
        .iter()
        .filter(|_| text.contains([':', ' ', '=']))
        .flat_map(|form| form.captures_iter(text))
        .map(mention)
        .collect()
}

fn account_in(name: &str, value: &str) -> Option<Account> {
    let decode = |text: &str| {
        if value.contains("://") { percent_decode_str(text).decode_utf8_lossy().into() } else { text.into() }
    };
    let [user, password] = KEYWORDS.each_ref().map(|keyword| keyword.captures(value).map(|found| decode(&found[1])));
    Some(Account { holder: name.to_owned(), user, password: password? })
}

/// `DB_` of `DB_HOST`, and `PG` of `PGHOST`.
fn prefix_before<'a>(name: &'a str, endings: &[&str]) -> Option<&'a str> {
    endings.iter().find_map(|ending| name.strip_suffix(ending))
}

fn kind_port(prefix: &str) -> Option<u16> {
    let mut words = prefix.split('_').map(str::to_lowercase);
    words.find_map(|word| usual_port(if word == "pg" { "postgres" } else { &word }).filter(|&port| port > 1024))
}

fn account_under(container: &Container, prefix: &str) -> Option<Account> {
    let under = |endings: &[&str]| {
        let mut names = endings.iter().map(|ending| format!("{prefix}{ending}"));
        names.find_map(|name| Some((container.variable(&name).filter(|it| !it.is_empty())?.to_owned(), name)))
    };
    let (password, holder) = under(&PASSWORD_ENDINGS)?;
    Some(Account { holder, user: under(&USER_ENDINGS).map(|(user, _)| user), password })
}

/// Every account in its variables, with the prefix that their names share.
pub fn accounts(container: &Container) -> Vec<(&str, Account)> {
    let prefixes = container.variables().filter_map(|(name, _)| prefix_before(name, &PASSWORD_ENDINGS));
    prefixes.filter_map(|prefix| Some((prefix, account_under(container, prefix)?))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_found_in_the_words_of_many_programs() {
        for (text, host, port) in [
            ("postgresql+asyncpg://u:p@db/x", "db", 5432),
            ("u:p@tcp(sql:3306)/x", "sql", 3306),
            ("kafka-1:9092", "kafka-1", 9092),
            ("host=db port=5433 user=x", "db", 5433),
            ("Server=db;Port=3307;Uid=x", "db", 3307),
            ("psql -h db -p 6000", "db", 6000),
            ("nc -z -w 3 cache 6379", "cache", 6379),
            ("Error: connect ECONNREFUSED 127.0.0.1:6379", "127.0.0.1", 6379),
            ("Error: connect ECONNREFUSED ::1:6379", "::1", 6379),
            ("dial tcp [::1]:5432: connect: connection refused", "[::1]", 5432),
            ("Error 111 connecting to localhost:6379. Connection refused.", "localhost", 6379),
            (r#"connection to server at "localhost" (127.0.0.1), port 5432 failed"#, "localhost", 5432),
        ] {
            assert!(in_text(text, &Source::Log).iter().any(|it| it.host == host && it.port == Some(port)), "{text}");
        }
        assert!(in_text("at 12:30:45 image nginx:1.27", &Source::Log).is_empty());
    }
}
