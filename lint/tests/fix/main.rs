//! `--fix`, `--unsafe-fixes` and `--diff`, on the command line.

mod corpus;
#[cfg(unix)]
mod disk;
#[cfg(unix)]
mod files;
mod rules;

use std::fs;
use std::process::{Command, Output};

use tempfile::TempDir;

const LINTER: &str = env!("CARGO_BIN_EXE_seaworthy");
const FILE: &str = "app.yaml";

/// A scratch folder with one file of manifests.
struct Folder(TempDir);

impl Folder {
    fn with(manifests: impl AsRef<[u8]>) -> Self {
        let folder = Self(TempDir::new().expect("a scratch folder"));
        folder.write(FILE, manifests);
        folder
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), content).expect("a new file");
    }

    fn manifests(&self) -> String {
        fs::read_to_string(self.0.path().join(FILE)).expect("the file is there")
    }

    fn run(&self, program: &str, arguments: &[&str]) -> Output {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(self.0.path()).output().expect("the program starts")
    }

    fn lint(&self, flags: &[&str]) -> Output {
        self.run(LINTER, &[&["lint", FILE], flags].concat())
    }
}

fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}
