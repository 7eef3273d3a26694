mod editing;
mod reading;
mod secrets;

use super::{EnvFile, Variables};

fn one_file(bytes: impl AsRef<[u8]>) -> Variables {
    Variables::new(Vec::new(), EnvFile::read(bytes.as_ref()).unwrap())
}

fn texts(variables: &Variables) -> Vec<String> {
    variables.files().iter().map(|file| String::from_utf8_lossy(file.bytes()).into_owned()).collect()
}
