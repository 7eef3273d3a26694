use crate::compose::{RetagError, Retagged, retag};
use crate::dotenv::{EnvFile, Variables};

/// Moves `web`, and also gives the env file as it is afterwards.
fn moved(files: &[&str], env: &str, tag: &str) -> Result<(Retagged, String), RetagError> {
    let mut variables = Variables::new(Vec::new(), EnvFile::read(env.as_bytes()).unwrap());
    let files: Vec<_> = files.iter().map(|file| file.as_bytes()).collect();
    let retagged = retag(&files, &mut variables, "web", tag)?;
    Ok((retagged, String::from_utf8_lossy(variables.files()[0].bytes()).into_owned()))
}

fn compose(image: &str) -> String {
    format!("\u{feff}# é\r\nservices:\r\n  web:\r\n    image: {image}\r\n    tmpfs: [{{mode: 0750}}]")
}

#[test]
fn a_tag_in_the_file_is_changed_there() {
    for (before, tag, after) in [
        ("app:1 # app:1", "2", "app:2 # app:1"),
        ("'app:1'", "1.10", "'app:1.10'"),
        ("&i !override \"host:5000/app\"", "2", "&i !override \"host:5000/app:2\""),
        (">-\r\n      app:1", "2", ">-\r\n      app:2"),
        ("app:1@sha256:abc", "2", "app:2"),
        ("app@sha256:abc", "2@sha256:def", "app:2@sha256:def"),
        ("${R}/app:1", "11", "${R}/app:11"),
        ("app:${V}-alpine", "1-slim", "app:${V}-slim"),
    ] {
        let (retagged, env) = moved(&[&compose(before)], "R=r\nV=1", tag).unwrap();
        assert_eq!((retagged.file, env.as_str()), (Some((0, compose(after).into_bytes())), "R=r\nV=1"), "{before}");
    }
}

#[test]
fn a_tag_in_a_variable_is_changed_in_the_env_file() {
    for (image, before, tag, after) in [
        ("app:${TAG}", "export TAG=\"1\" # pinned", "2", "export TAG=\"2\" # pinned"),
        ("app:$TAG", "", "2", "TAG=2\n"),
        ("app:${TAG:-1.2}", "A=1\n", "2", "A=1\nTAG=2\n"),
        ("app:${TAG:-1.2}", "TAG=\n", "2", "TAG=2\n"),
        ("app:${TAG:?set it}", "", "2", "TAG=2\n"),
        ("app:v${TAG}-alpine", "TAG=1", "v2-alpine", "TAG=2"),
        ("app${TAG:+:$TAG}", "TAG=1", "2", "TAG=2"),
        ("${IMAGE}", "IMAGE=host:5000/app", "2", "IMAGE=host:5000/app:2"),
        ("${IMAGE:-app:1}", "", "2", "IMAGE=app:2\n"),
        ("${IMAGE:-app:${TAG:-1}}", "", "2", "TAG=2\n"),
        ("${IMAGE}", "R=r\nIMAGE=${R}/app:1", "2", "R=r\nIMAGE=${R}/app:2"),
        ("${IMAGE}", "TAG=1\nIMAGE=app:${TAG}", "2", "TAG=2\nIMAGE=app:${TAG}"),
        ("${NAME}:${TAG}", "NAME=app\nTAG=1", "1.1", "NAME=app\nTAG=1.1"),
    ] {
        let (retagged, env) = moved(&[&compose(image)], before, tag).unwrap();
        assert_eq!((retagged.file, env.as_str()), (None, after), "{image}");
    }
}

#[test]
fn the_last_file_that_sets_the_image_is_changed() {
    let files = ["services: {web: {image: a:1}}", "services: {web: {image: b:1}}", "services: {web: {init: true}}"];
    let (retagged, _) = moved(&files, "", "2").unwrap();
    assert_eq!(retagged.file, Some((1, b"services: {web: {image: b:2}}".to_vec())));
}

#[test]
fn utf16_stays_utf16() {
    let utf16 = |image| compose(image).encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let mut variables = Variables::new(Vec::new(), EnvFile::read(b"").unwrap());
    assert_eq!(retag(&[&utf16("app:1")], &mut variables, "web", "2").unwrap().file, Some((0, utf16("app:2"))));
}

#[test]
fn what_shares_the_value_is_named() {
    let anchored = "x: &x {image: &i app:1}\nservices:\n  web: {<<: *x}\n  a: *x\n  b: {extends: web}\n  \
                    c: {<<: *x, image: app:1}\n  d: {labels: [*i]}";
    let (retagged, _) = moved(&[anchored], "", "2").unwrap();
    assert_eq!(retagged.moved, [("a".into(), "app:2".into()), ("b".into(), "app:2".into())]);
    assert_eq!(retagged.also_changed, ["d"]);

    let variable = "services:\n  web: {image: 'app:$T', environment: {V: $T}}\n  a: {image: 'job:$T'}";
    let (retagged, _) = moved(&[variable], "T=1", "2").unwrap();
    assert_eq!((retagged.moved, retagged.also_changed), (vec![("a".into(), "job:2".into())], vec!["web".into()]));
}

#[test]
fn what_cannot_be_moved_says_why() {
    for (text, error) in [
        ("services: {db: {}}", RetagError::NoService(vec!["db".into()])),
        ("services: {web: {build: .}}", RetagError::NoImage),
        ("services: {web: {image: $UNSET}}", RetagError::NoImage),
        ("services: {web: {extends: web}}", RetagError::NoImage),
        ("services: {web: {image: 'app:$A.$A'}}", RetagError::Scattered),
        ("services: {web: {image: \"app:\\x31\"}}", RetagError::Scattered),
    ] {
        assert_eq!(moved(&[text], "A=1", "2.2").err(), Some(error), "{text}");
    }
}
