//! Finds the programs under test, the tools they are tested with, and the data.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

/// The `seaworthy` command, built from the current source.
pub fn linter() -> Command {
    static PATH: OnceLock<PathBuf> = OnceLock::new();
    Command::new(PATH.get_or_init(|| build("--bin", "seaworthy")))
}

/// The `seaworthy-webhook` command, built from the current source.
pub fn webhook() -> Command {
    static PATH: OnceLock<PathBuf> = OnceLock::new();
    Command::new(PATH.get_or_init(|| build("--bin", "seaworthy-webhook")))
}

/// A program from one of the workspace's `examples` folders, built from the current source.
pub fn example(name: &str) -> Command {
    Command::new(build("--example", name))
}

/// A tool from `PATH`. Panics when it is missing, so that no test passes without having run.
pub fn tool(name: &str) -> Command {
    let path = env::var_os("PATH").unwrap_or_default();
    let found = env::split_paths(&path)
        .map(|folder| folder.join(format!("{name}{}", env::consts::EXE_SUFFIX)))
        .find(|candidate| candidate.is_file());
    Command::new(
        found.unwrap_or_else(|| {
            panic!("`{name}` is needed but is not on PATH; .ci/run installs it")
        }),
    )
}

/// The root of the repository.
pub fn workspace_dir() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this crate is in a workspace").to_owned()
}

/// The data that is kept beside the repository. Panics when it is missing.
pub fn shared_dir() -> PathBuf {
    let folder = workspace_dir().join("../shared");
    folder.canonicalize().unwrap_or_else(|error| panic!("{} is needed: {error}", folder.display()))
}

/// Builds a program with the profile of the running test or benchmark, and returns its path.
fn build(kind: &str, name: &str) -> PathBuf {
    let running = env::current_exe().expect("the running program has a path");
    let profile_dir = running
        .ancestors()
        .skip(1)
        .find(|folder| !folder.ends_with("deps"))
        .expect("a profile folder");
    let profile =
        profile_dir.file_name().filter(|folder| *folder != "debug").unwrap_or("dev".as_ref());

    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(workspace_dir()).args(["build", "--quiet", "--workspace", kind, name]);
    cargo
        .arg("--profile")
        .arg(profile)
        .arg("--target-dir")
        .arg(profile_dir.parent().expect("a target folder"));
    // Cargo sets these for a test, and build scripts that watch them would run again.
    for (variable, _) in env::vars_os() {
        if variable.to_str().is_some_and(|name| {
            name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")
        }) {
            cargo.env_remove(variable);
        }
    }
    let output = cargo.output().expect("cargo runs");
    assert!(
        output.status.success(),
        "cannot build {name}:\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let folder =
        if kind == "--example" { profile_dir.join("examples") } else { profile_dir.to_owned() };
    folder.join(format!("{name}{}", env::consts::EXE_SUFFIX))
}
