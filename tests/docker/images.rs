use super::Rig;
use crate::on_engines;
use crate::support::lab::{IDLE, unique};
use crate::support::registry::REGISTRY;
use crate::support::*;

on_engines!(
    an_image_is_built_saved_removed_and_loaded,
    an_image_goes_to_a_registry_and_back,
    images_are_listed_and_tagged + podman
);

fn an_image_is_built_saved_removed_and_loaded(rig: &mut Rig) {
    let (image, folder, file) = (rig.name("image"), rig.site.path(""), rig.site.place.path("saved.tar"));
    rig.site.write(
        "Dockerfile",
        format!("FROM lab/busybox\nARG WORD\nENV API_TOKEN=fig-Walrus-9032\nRUN echo $WORD {image} >/word\n"),
    );
    rig.change("build_image", json!({"path": folder, "tag": image, "build_args": ["WORD=a; b"]}))
        .succeeded()
        .lacks("Walrus");
    rig.read("inspect_image", json!({"image": image})).ok().has("API_TOKEN=<secret:").has("linux/");
    rig.read("image_history", json!({"image": image})).ok().has(">/word").lacks("Walrus");
    rig.change("save_image", json!({"image": image, "path": file})).ok();
    rig.change("save_image", json!({"image": image, "path": file})).fails("conflict");
    rig.preview("remove_image", json!({"image": image})).has("no registry has it");
    rig.change("remove_image", json!({"image": image})).succeeded();
    assert!(!rig.has("image", &image));
    rig.change("load_image", json!({"path": file})).ok().has(&image);
    assert_eq!(rig.engine.docker(&["run", "--rm", "--network=none", &image, "cat", "/word"]), format!("a; b {image}"));
    rig.site.write("Dockerfile", "FROM lab/busybox\nRUN echo it broke; false\n");
    assert!(rig.change("build_image", json!({"path": folder, "tag": image})).has("it broke").failed);
}

fn an_image_goes_to_a_registry_and_back(rig: &mut Rig) {
    let repository = unique("pushed");
    let [old, new] = ["1.9", "1.10"].map(|tag| format!("{REGISTRY}/{repository}:{tag}"));
    for image in [&old, &new] {
        rig.engine.build(image, image);
        rig.change("push_image", json!({"image": image})).succeeded();
        rig.change("remove_image", json!({"image": image})).succeeded();
    }
    rig.read("list_registry_tags", json!({"image": old})).ok().has("1.10,1.9");
    rig.read("list_registry_repositories", json!({"registry": REGISTRY, "filter": repository})).ok().has(&repository);
    rig.change("pull_image", json!({"image": old})).succeeded();
    assert!(rig.has("image", &old) && !rig.has("image", &new));
    rig.change("pull_image", json!({"image": format!("{REGISTRY}/{repository}:2")})).fails("image_not_found");
    let name = rig.name("container");
    rig.change("run_container", json!({"name": name, "image": new})).succeeded();
    assert_eq!(rig.exec(&name, "cat /content"), new);
}

fn images_are_listed_and_tagged(rig: &mut Rig) {
    let (image, alias) = (rig.name("image"), rig.name("image"));
    rig.engine.build(&image, &image);
    let user = rig.start(&["--network=none", &image, "sh", "-c", IDLE]);
    assert_eq!(rig.read("list_images", json!({"name": image})).ok().column("used_by"), [&user]);
    rig.change("remove_image", json!({"image": image})).fails("conflict").has(&user);
    let pinned = format!("{alias}@sha256:{}", "0".repeat(64));
    rig.change("tag_image", json!({"image": image, "tag": pinned})).fails("invalid_argument").has("digest");
    let tagged = rig.change("tag_image", json!({"image": image, "tag": alias})).succeeded();
    assert_eq!(rig.inspect("image", &alias)["Id"], rig.inspect("image", &image)["Id"]);
    rig.undo(&tagged).succeeded();
    assert!(rig.has("image", &image) && !rig.has("image", &alias));
    rig.read("inspect_image", json!({"image": alias})).fails("image_not_found");
}
