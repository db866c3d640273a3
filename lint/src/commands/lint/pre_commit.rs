//! Asks Git what a commit deletes, since pre-commit names only the files that still exist.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};

use crate::discover::is_input;

/// Whether the commit deletes or renames a file that a manifest, a chart or an overlay can be made of.
pub(super) fn deletes_input() -> anyhow::Result<bool> {
    let mut command = Command::new("git");
    command.args(["diff", "--name-only", "-z", "--no-renames", "--diff-filter=D"]);
    // pre-commit sets these when it checks a range of commits, as before a push.
    match (std::env::var("PRE_COMMIT_FROM_REF"), std::env::var("PRE_COMMIT_TO_REF")) {
        (Ok(from), Ok(to)) => command.args(["--end-of-options", &format!("{from}...{to}"), "--"]),
        _ => command.arg("--cached"),
    };
    let output = command.stdin(Stdio::null()).output().context("--pre-commit cannot run git")?;
    let message = String::from_utf8_lossy(&output.stderr);
    let cause = message.lines().next().unwrap_or_default();
    ensure!(output.status.success(), "--pre-commit cannot tell what the commit deletes: {cause}");
    Ok(String::from_utf8_lossy(&output.stdout).split('\0').map(Path::new).any(is_input))
}
