//! Stamps a release build with its commit and date.

use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Stamping a development build would recompile it at every commit.
    if std::env::var("PROFILE").as_deref() != Ok("release") || !std::path::Path::new(".git").exists() {
        return;
    }
    println!("cargo::rerun-if-changed=.git/logs/HEAD");
    for (name, format) in [("QUAYMASTER_BUILD_COMMIT", "--format=%h"), ("QUAYMASTER_BUILD_DATE", "--format=%cs")] {
        if let Ok(output) = Command::new("git").args(["log", "-1", format]).output()
            && output.status.success()
        {
            println!("cargo::rustc-env={name}={}", String::from_utf8_lossy(&output.stdout).trim());
        }
    }
}
