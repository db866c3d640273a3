//! The ways in: the pre-commit hook, the GitHub Action and the workflows.

mod action;
mod pre_commit;

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use seaworthy_tests::programs;

/// Three replicas, of which the budget needs two.
const DEPLOYMENT: &str = include_str!("deployment.yaml");
const BUDGET: &str = include_str!("budget.yaml");

fn scaled_down() -> String {
    DEPLOYMENT.replace("replicas: 3", "replicas: 2")
}

fn write(folder: &Path, name: &str, text: &str) {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().expect("a parent")).expect("a new folder");
    fs::write(path, text).expect("a new file");
}

fn path_with_linter() -> OsString {
    let linter = programs::linter();
    let folder = Path::new(linter.get_program()).parent().expect("a folder").to_owned();
    let path = env::var_os("PATH").unwrap_or_default();
    env::join_paths([folder].into_iter().chain(env::split_paths(&path))).expect("a valid PATH")
}

/// Checks the exit code, and returns all that was printed.
#[track_caller]
fn expect_exit(code: i32, command: &mut Command) -> String {
    let output = command.output().expect("the program starts");
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert_eq!(output.status.code(), Some(code), "{command:?}\n{printed}");
    printed
}
