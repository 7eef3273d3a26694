//! Stamps a release build with its commit and date, and lays out its code.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // A development build would be recompiled at every commit, and take longer to link.
    if variable("PROFILE") == "release" {
        stamp();
        lay_out();
    }
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

fn stamp() {
    if !Path::new(".git").exists() {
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

/// Linux maps code in large blocks, so what every run needs is kept together, to use less memory.
fn lay_out() {
    if variable("CARGO_CFG_TARGET_OS") != "linux" {
        return;
    }
    println!("cargo::rerun-if-changed=src/layout.ld");
    // This is how `mold -run` swaps the linker.
    println!("cargo::rerun-if-env-changed=LD_PRELOAD");
    // Relative, since cargo keeps this output when a checkout moves.
    let argument = "-Tsrc/layout.ld";
    if links_with(argument) {
        println!("cargo::rustc-link-arg-bins={argument}");
    } else {
        println!("cargo::warning=This linker does not take src/layout.ld, so Quaymaster will need more memory.");
    }
}

/// Tries it on an empty program, since mold and gold refuse such a script and can be chosen in many ways.
fn links_with(argument: &str) -> bool {
    let source = Path::new(&variable("OUT_DIR")).join("empty.rs");
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.arg(&source).args(["--out-dir", &variable("OUT_DIR"), "--target", &variable("TARGET")]);
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f'));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.arg(format!("-Clink-arg={argument}"));
    std::fs::write(&source, "fn main() {}").is_ok() && rustc.status().is_ok_and(|status| status.success())
}
