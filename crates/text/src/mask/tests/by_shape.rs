use super::*;

const RANDOM: &str = "q7Lm2Xv9Rb4Tz8Wc1Nd6Kf3Hs5Jp0GyAeUiO";

fn armour(edge: &str, kind: &str) -> String {
    format!("-----{edge} {kind} KEY-----")
}

fn key_lines() -> Vec<String> {
    let body = |skip: usize| format!("«{}»", &RANDOM.repeat(2)[skip..skip + 64]);
    vec![armour("BEGIN", "RSA PRIVATE"), body(0), body(1), body(2), "«Ab1=»".into(), armour("END", "RSA PRIVATE")]
}

#[test]
fn url_passwords() {
    assert_table(
        "redis://:«pear%40tree99»@cache:6379
        postgres://app:«postgres»@db/x?a=b@c
        postgres://app:«a@b#c»@db/x
        postgres://app:«a/b»@db/x
        smtp://me@example.com:«123456»@mail:587
        a=http://u:«one»@a,http://u:«two»@b
        https://«0a1b2c3d4e5f6a7b8c9d»@sentry.example/1
        app:«abc»@tcp(db:3306)/shop",
    );
}

#[test]
fn token_formats() {
    let prefixes =
        [["gh", "p_"], ["gl", "pat-"], ["xo", "xb-"], ["sk", "_live_"], ["sk", "-ant-"], ["ts", "key-auth-"]];
    let mut cases = prefixes.map(|prefix| format!("got «{}{RANDOM}», ok", prefix.concat())).to_vec();
    cases.extend([
        format!("id «{}{}»", "AK", "IA0123456789ABCDEF"),
        format!("got «{}J{RANDOM}.{RANDOM}.{RANDOM}».", "ey"),
        format!("cursor {}J{RANDOM}", "ey"),
        format!("sent Bearer «{RANDOM}»"),
        format!("https://discord.com/api/{}/«123/{RANDOM}»", "webhooks"),
        format!("basicauth.users=a:«$apr1$salt${RANDOM}»,b:«$$2y$$05$${RANDOM}»"),
        format!("a:«$argon2id$v=19$m=65536,t=3,p=4$c2FsdA${RANDOM}»"),
    ]);
    assert_masks(&masker(&[]), cases);
}

#[test]
fn private_keys_in_every_layout() {
    let lines = key_lines();
    let prefixed: Vec<_> = lines.iter().map(|line| format!("2027-01-02T03:04:05Z {line}")).collect();
    let cases = [
        format!("before\n{}\nafter", lines.join("\n")),
        lines.join("\r\n"),
        lines.join(" "),
        format!("{{\"a\":\"{}\\n\"}}", lines.join("\\n")),
        format!("private_key: |\n  {}\nnext: 1", lines.join("\n  ")),
        prefixed.join("\n"),
        prefixed[2..].join("\n"),
        lines[..3].join("\n"),
        lines[3..].join("\n"),
        lines[1..4].join("\n"),
        format!("«Xv9»\n{}", lines[3..].join("\n")),
        format!("{}\n«Xv9»", lines[..2].join("\n")),
    ];
    assert_masks(&masker(&[]), cases);
}

#[test]
fn public_keys_stay() {
    let public = key_lines().join("\n").replace("RSA PRIVATE", "PUBLIC").replace(['«', '»'], "");
    assert_masks(&masker(&[]), [&public, public.split_once('\n').unwrap().1]);
}

#[test]
fn a_stream_remembers_being_inside_a_key() {
    let text = format!("{}\n{RANDOM}\n", key_lines().join("\n").replace(['«', '»'], ""));
    let (masker, mut stream) = (masker(&[]), MaskStream::default());
    let pieces: String = text.split_inclusive('\n').map(|line| stream.mask_lines(&masker, line)).collect();
    assert_eq!(pieces, masker.mask(&text));
    assert_eq!(find_masks(&pieces).count(), 4);
}
