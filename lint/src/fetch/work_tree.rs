//! Asks Git where the linted repository comes from.

use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};

use super::url::without_secrets;
use crate::files::Files;

/// The URLs of the remotes of the work tree at `root`, without credentials.
pub(crate) fn git_remotes(files: &Files, root: &Path) -> Vec<String> {
    if files.repository(root) != Some(root) {
        return Vec::new();
    }
    let mut command = Command::new("git");
    command.env_remove("GIT_COMMON_DIR").env_remove("GIT_CONFIG").stdin(Stdio::null());
    if files.is_untrusted() {
        // Git gets this one file, and never sees a `.git` that could send it elsewhere.
        let config = root.join(".git").join("config");
        if files.real(&config) != config || !config.is_file() {
            return Vec::new();
        }
        let Ok(config) = File::open(config) else { return Vec::new() };
        command.current_dir(std::env::temp_dir()).args(["config", "--file=-"]).stdin(config);
    } else {
        // Given its folder, Git does not search upward, and accepts a checkout of another user's, as
        // in a CI container. It follows the file that a worktree or a submodule has there.
        command.current_dir(files.real(root)).args(["--git-dir=.git", "config", "--local"]);
    }
    command.args(["--no-includes", "--null", "--get-regexp", r"^remote\..*\.(push)?url$"]);
    let Ok(output) = command.output() else { return Vec::new() };
    let entries = String::from_utf8_lossy(&output.stdout);
    let entries = entries.split('\0').filter_map(|entry| entry.split_once('\n'));
    entries.map(|(_, url)| without_secrets(url)).collect()
}
