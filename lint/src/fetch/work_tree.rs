//! Asks Git where the linted repository comes from.

use std::path::Path;
use std::process::{Command, Stdio};

use super::url::without_secrets;
use crate::files::Files;

/// The URLs of the remotes of the work tree at `root`, without credentials.
pub(crate) fn git_remotes(files: &Files, root: &Path) -> Vec<String> {
    let git_folder = files.real(&root.join(".git"));
    if !files.exists(&git_folder) {
        return Vec::new();
    }
    // Given its folder, Git does not search upward, and accepts a checkout of another user's, as
    // in a CI container. It follows the file that a worktree or a submodule has there.
    let mut command = Command::new("git");
    command.current_dir(files.real(root)).arg("--git-dir=.git");
    command.env_remove("GIT_COMMON_DIR").env_remove("GIT_CONFIG").stdin(Stdio::null());
    command.args(["config", "--local", "--null", "--get-regexp", r"^remote\..*\.(push)?url$"]);
    let Ok(output) = command.output() else { return Vec::new() };
    let entries = String::from_utf8_lossy(&output.stdout);
    let entries = entries.split('\0').filter_map(|entry| entry.split_once('\n'));
    entries.map(|(_, url)| without_secrets(url)).collect()
}
