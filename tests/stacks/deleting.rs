use crate::on_both_sites;
use crate::support::lab::IDLE;
use crate::support::site::{IDLER, Site};
use crate::support::*;

on_both_sites!(deleting_names_the_data_and_keeps_the_volumes);

fn deleting_names_the_data_and_keeps_the_volumes(site: &Site) {
    site.sh("mkdir ../elsewhere");
    site.up(&format!(
        "services:\n  db: {{{IDLER}, volumes: ['./pg:/pg', '../elsewhere:/e', 'data:/d']}}\nvolumes: {{data: {{}}}}\n"
    ));
    // As a database does: closed to all but its own user.
    site.exec("db", "head -c 3000000 /dev/zero >/pg/base; chown -R 999 /pg; chmod 700 /pg; touch /e/stays");
    let preview = site.change(&mut site.serve_in("auto"), "delete_stack", json!({"confirm": true})).previews();
    preview
        .has(&format!("bind-mounted data {} (2.9MiB)", site.path("pg")))
        .has("Volumes are kept")
        .has("Data elsewhere stays");

    let mut server = site.place.user.serve(&[
        "--approval",
        "off",
        "--stacks-dir",
        &site.place.folder,
        "--helper-image",
        "lab/busybox",
    ]);
    let sharer = site.engine.run(&[&format!("--volume={}:/p", site.path("pg"))], IDLE);
    site.change(&mut server, "delete_stack", json!({})).fails("conflict").has(&sharer.name);
    drop(sharer);
    site.change(&mut server, "delete_stack", json!({})).succeeded();
    assert_eq!(site.place.sh("find . -mindepth 1"), "./elsewhere\n./elsewhere/stays\n");
    assert_eq!([site.owned("container").len(), site.owned("network").len(), site.owned("volume").len()], [0, 0, 1]);
    site.get(&mut server).fails("not_found");
}

#[test]
fn volumes_go_when_asked_for_but_not_those_of_others() {
    let site = Site::local();
    let external = format!("{}-external", site.name);
    site.engine.docker(&["volume", "create", &external]);
    let volumes = format!("volumes: {{own: {{}}, lent: {{}}, outer: {{external: true, name: {external}}}}}");
    site.write(".env", "DB_PASS=plum-Otter-4471\n");
    site.up(&format!("services:\n  db: {{{IDLER}, volumes: ['own:/a', 'lent:/b', 'outer:/c']}}\n{volumes}\n"));
    let _borrower = site.engine.run(&[&format!("--volume={}_lent:/b", site.name)], IDLE);
    let mut server = site.serve();
    let deleted = site.change(&mut server, "delete_stack", json!({"remove_volumes": true})).succeeded();
    assert_eq!((site.owned("volume"), site.place.sh("ls")), (vec![format!("{}_lent", site.name)], String::new()));
    site.engine.docker(&["volume", "rm", &external]);
    server.call("undo_operation", json!({"id": deleted.operation()})).succeeded();
    assert_eq!(site.read(".env"), "DB_PASS=plum-Otter-4471\n");
}

#[test]
fn a_folder_outside_the_stacks_folder_stays_and_a_protected_stack_is_refused() {
    let site = Site::local();
    site.up(&format!("services:\n  web: {{{IDLER}}}\n"));
    let careful = User::new().with_settings(&format!("[protected]\nstacks = [\"{}\"]\n", site.name));
    let mut server = careful.serve(&["--approval", "off"]);
    site.change(&mut server, "delete_stack", json!({})).fails("protected");
    site.act(&mut server, "down").fails("protected");

    site.change(&mut site.place.serve(), "delete_stack", json!({})).succeeded();
    assert_eq!((site.sh("ls").as_str(), site.owned("container").len()), ("compose.yaml\n", 0));
}

#[test]
fn a_volume_or_another_stack_whose_data_is_in_the_folder_is_not_overlooked() {
    let site = Site::local();
    site.write("store/file", "data");
    let volume = format!("volumes: {{vol: {{driver_opts: {{o: bind, type: none, device: {}}}}}}}", site.path("store"));
    site.up(&format!("services:\n  db: {{{IDLER}, volumes: ['vol:/v']}}\n{volume}\n"));
    let mut server = site.serve_in("auto");
    let preview = site.change(&mut server, "delete_stack", json!({})).previews().has("goes with the folder");
    preview.has(&format!("bind-mounted data {}", site.path("store")));
    site.write(
        "../player/compose.yaml",
        format!("services:\n  a: {{{IDLER}, volumes: ['../{}/store:/m']}}\n", site.name),
    );
    site.change(&mut server, "delete_stack", json!({})).fails("conflict").has("stack player");
}
