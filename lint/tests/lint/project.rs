//! A folder of files, and the program run in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use seaworthy_policies::Rule;
use serde_json::Value;

pub(crate) struct Project(tempfile::TempDir);

impl Project {
    pub(crate) fn of(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        for (name, text) in files {
            project.write(name, text);
        }
        project
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn command(&self, line: &str) -> Command {
        command_in(self.0.path(), line)
    }

    pub(crate) fn run(&self, line: &str) -> Run {
        Run::of(&mut self.command(line))
    }

    /// Lints with JSON output and only `pdb-blocks-eviction`, which a few lines of YAML can provoke.
    pub(crate) fn budgets(&self, arguments: &str) -> Run {
        self.run(&format!("lint --format json --select pdb-blocks-eviction {arguments}"))
    }
}

/// `line` is split at spaces.
pub(crate) fn command_in(folder: &Path, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_seaworthy"));
    command.current_dir(folder).args(line.split_whitespace());
    command.env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
    command.env("SEAWORTHY_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    command
}

/// A path from the root of the workspace.
pub(crate) fn in_workspace(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)
}

#[derive(Debug)]
pub(crate) struct Run {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Run {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let code = output.status.code().unwrap_or_else(|| panic!("killed: {output:?}"));
        Self { code, stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// `findings`, `errors` or `notices`.
    pub(crate) fn list(&self, name: &str) -> Vec<Value> {
        self.json()[name].as_array().unwrap().clone()
    }

    /// Where each finding is.
    pub(crate) fn places(&self) -> Vec<String> {
        self.list("findings").iter().map(place).collect()
    }

    /// Each error or notice on a line of its own, with its place.
    pub(crate) fn remarks(&self, name: &str) -> String {
        let line = |remark: &Value| {
            format!("{}: {}\n", place(remark), remark["message"].as_str().unwrap())
        };
        self.list(name).iter().map(line).collect()
    }

    /// Panics on a misspelt id, which would otherwise pass for a silent rule.
    #[track_caller]
    pub(crate) fn fires(&self, rule: &str) -> bool {
        assert!(Rule::all().iter().any(|known| known.id() == rule), "there is no rule {rule}");
        self.list("findings").iter().any(|finding| finding["rule"] == rule)
    }

    pub(crate) fn count(&self, name: &str) -> u64 {
        self.json()["summary"][name].as_u64().unwrap()
    }

    /// The exit code and both streams, for a snapshot.
    pub(crate) fn screen(&self) -> String {
        format!("exit {}\n--- stdout\n{}--- stderr\n{}", self.code, self.stdout, self.stderr)
    }
}

/// `file:line:column`, or as much of it as there is.
pub(crate) fn place(item: &Value) -> String {
    let file = item["file"].as_str().unwrap_or_default();
    item["line"]
        .as_u64()
        .map_or(file.to_owned(), |line| format!("{file}:{line}:{}", item["column"]))
}

#[track_caller]
pub(crate) fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "{wanted:?} is not in:\n{text}");
}
