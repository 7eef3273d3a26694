//! Secrets in a stack's variables: sent, masked, generated and copied.

use super::env::{setting, update, using};
use crate::on_both_sites;
use crate::support::site::{IDLER, Site};
use crate::support::*;

on_both_sites!(a_mask_stays_with_its_key, a_generated_secret_is_never_seen, a_copy_needs_a_person);

const PLUM: &str = "plum-Otter-4471";

fn mask_after(text: &str, lead: &str) -> String {
    text.split_once(lead).unwrap().1.split_inclusive('>').next().unwrap().to_owned()
}

fn value_of(site: &Site, key: &str) -> String {
    site.sh(&format!("sed -n 's/^{key}=//p' .env")).trim().to_owned()
}

/// All that is kept or logged about the calls so far.
fn records(site: &Site, server: &mut Server) -> String {
    let user = &site.place.user;
    let stored = "SELECT group_concat(record || preview) FROM operations JOIN orders USING (id)";
    let stored: String = user.database().query_row(stored, [], |row| row.get(0)).unwrap();
    [stored, user.run(&["activity"]).text, server.log(), server.progress.concat()].concat()
}

fn a_mask_stays_with_its_key(site: &Site) {
    let mut server = site.serve();
    site.write("compose.yaml", using(&["DB_PASS", "DSN", "MODE"]));
    site.write(".env", format!("DB_PASS=\"{PLUM}\"\nDSN=pg://u:fig77@db/x\nMODE=a\n"));
    let shown = site.get(&mut server).ok().text;
    let (password, in_url) = (mask_after(&shown, "DB_PASS=\""), mask_after(&shown, "pg://u:"));
    let values = [("DB_PASS", password.clone()), ("DSN", format!("pg://u:{in_url}@db2/x")), ("MODE", "b".to_owned())];
    let variables = values.map(|(key, value)| json!({"key": key, "value": value}));
    update(site, &mut server, json!({"variables": variables, "mode": "replace"})).succeeded().lacks("fig77");
    let saved = format!("DB_PASS=\"{PLUM}\"\nDSN=pg://u:fig77@db2/x\nMODE=b\n");
    assert_eq!(site.read(".env"), saved);

    for (key, mask) in [("MODE", &password), ("NEW_PASS", &password), ("DSN", &password), ("DSN", &in_url)] {
        update(site, &mut server, setting(key, mask)).fails("mask_misplaced");
    }
    assert_eq!(site.read(".env"), saved);
    site.write(".env", "DB_PASS=changed-Since-1\n");
    update(site, &mut server, setting("DB_PASS", &password)).fails("mask_stale");
}

#[test]
fn a_secret_that_was_sent_is_not_repeated() {
    let site = Site::local();
    let compose = format!("services: {{web: {{{IDLER}, environment: [DSN], ports: [\"${{PORT_TOKEN:-80}}\"]}}}}");
    site.write("compose.yaml", compose);
    site.write(".env", "DB_PASS=plum-Old-1100\nAPI_KEY=plum-Gone-7\nDSN=pg://u:${DB_PASS}@db/x\n");
    let mut server = site.place.user.serve_asking(&["--stacks-dir", &site.place.folder], Person::Approves);
    let mut change = setting("DB_PASS", PLUM);
    (change["remove"], change["rationale"]) = ("API_KEY".into(), format!("the user chose {PLUM}").into());
    update(&site, &mut server, change).succeeded().lacks("plum");
    let question = server.questions.concat();
    assert!(
        question.contains("Changes the secret in `DB_PASS`") && question.contains("Removes the secret in `API_KEY`")
    );
    // Compose quotes this one in its error.
    update(&site, &mut server, setting("PORT_TOKEN", "plum-Port-77")).fails("compose_invalid").lacks("plum");
    assert!(!(question + &records(&site, &mut server)).contains("plum"));
    assert_eq!(value_of(&site, "DB_PASS"), PLUM);
}

fn a_generated_secret_is_never_seen(site: &Site) {
    site.write("compose.yaml", using(&["SEED", "DB_PASS"])).write(".env", "DB_PASS=\n");
    let generate = json!({"generate": ["SEED", "DB_PASS"], "deploy": true});
    let preview = update(site, &mut site.serve_in("ask"), generate.clone()).previews().has("+SEED=<secret:");
    let (mut server, mut confirmed) = (site.serve_in("ask"), generate.clone());
    confirmed["confirm"] = true.into();
    let done = update(site, &mut server, confirmed).succeeded();
    let seed = value_of(site, "SEED");
    assert!(seed.len() == 32 && seed != value_of(site, "DB_PASS"));
    assert_eq!(site.exec("web", "echo $SEED"), seed);

    let shown = site.get(&mut site.serve()).ok().has(&mask_after(&preview.text, "+SEED="));
    let inspected = site.serve().call("inspect_container", json!({"name": site.container("web"), "section": "env"}));
    let said = [preview.text, done.text, shown.text, inspected.has("SEED").text, records(site, &mut server)];
    assert!(!said.concat().contains(&seed[5..15]));
    update(site, &mut server, generate).fails("conflict").has("remove");
}

#[test]
fn no_secret_is_generated_twice() {
    let site = Site::local();
    let (mut server, mut seen) = (site.serve(), std::collections::BTreeSet::new());
    site.write("compose.yaml", using(&["SEED"]));
    for _ in 0..2 {
        site.write(".env", "");
        for arguments in [json!({"generate": "SEED"}), json!({"generate": "SEED", "remove": "SEED"})] {
            update(&site, &mut server, arguments).succeeded();
            seen.insert(value_of(&site, "SEED"));
        }
    }
    assert_eq!(seen.len(), 4);
}

fn a_copy_needs_a_person(site: &Site) {
    let other = format!("{}-db", site.name);
    site.write("compose.yaml", using(&["APP_PASSWORD"]));
    site.write(&format!("../{other}/compose.yaml"), using(&["DB_PASS"]));
    site.write(&format!("../{other}/.env"), format!("DB_PASS='{PLUM} $x'\n"));
    let copy =
        |key, source| json!({"copy_from": [{"key": key, "stack": other, "source_key": source}], "confirm": true});
    let mut server = site.serve_in("auto");
    update(site, &mut server, copy("GREETING", "DB_PASS")).fails("mask_misplaced").lacks("plum");
    update(site, &mut server, copy("APP_PASSWORD", "DB_PAS")).fails("not_found").has("`DB_PASS`");
    for _ in 0..2 {
        update(site, &mut server, copy("APP_PASSWORD", "DB_PASS")).has("A person must approve").lacks("plum");
    }
    site.sh("test ! -e .env");

    let mut server = site.place.user.serve_asking(&["--stacks-dir", &site.place.folder], Person::Approves);
    update(site, &mut server, copy("APP_PASSWORD", "DB_PASS")).succeeded().lacks("plum");
    let question = server.questions.concat();
    assert!(question.contains(&format!("DB_PASS of stack {other}")), "{question}");
    assert!(!(question + &records(site, &mut server)).contains("plum"));
    assert_eq!(site.read(".env"), format!("APP_PASSWORD='{PLUM} $x'\n"));
}
