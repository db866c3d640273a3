//! Gets the files of one commit of a Git remote with `git fetch`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use walkdir::WalkDir;

use super::error::PullError;
use super::limits::{MAX_SOURCE_BYTES, Size};
use super::process::Download;
use super::remote::Reference;
use super::revision::{self, Revision};
use super::store::{Key, Store};
use crate::files::relative;

/// Git sets these for a hook. They would turn our commands on the user's own repository.
pub(crate) const REPOSITORY_VARIABLES: [&str; 10] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// These beat the user's config, so that Git runs nothing but the transfer.
const SETTINGS: [&str; 9] = [
    "protocol.ext.allow=never",
    "protocol.fd.allow=never",
    "core.fsmonitor=false",
    "core.sparseCheckout=false",
    "credential.interactive=false",
    "fetch.unpackLimit=1",
    "gc.auto=0",
    "maintenance.auto=false",
    "submodule.recurse=false",
];

pub(super) struct Repository<'a> {
    url: &'a str,
    reference: &'a Reference,
}

impl<'a> Repository<'a> {
    pub(super) fn new(url: &'a str, reference: &'a Reference) -> Self {
        Self { url: url.trim().trim_end_matches('/'), reference }
    }

    fn is_local(&self) -> bool {
        self.url.starts_with("file://") || Path::new(self.url).is_absolute()
    }

    /// Where the files are stored, if they are pinned. A path on this machine is never pinned,
    /// since a manifest must not reach outside its repository in a run that may not fetch.
    pub(super) fn pinned_key(&self) -> Option<Key> {
        if self.is_local() {
            return None;
        }
        Some(Key::repository(self.url, revision::pinned_name(self.reference)?))
    }

    pub(super) fn pull(&self, download: &Download, store: &Store) -> Result<PathBuf, PullError> {
        self.validate()?;
        download.run(git(download).args(["init", "--quiet", "--bare", "--template="]))?;
        let revision = revision::resolve(self.reference, |patterns| {
            download.run(git(download).args(["ls-remote", "--", self.url]).args(patterns))
        })?;
        let key = match self.pinned_key() {
            Some(key) if revision.is_pinned => key,
            // The prefix keeps a run without `--fetch` from finding what a branch once was.
            _ => Key::repository(self.url, &format!("resolved to {}", revision.commit)),
        };
        if let Some(stored) = store.get(&key) {
            return Ok(stored);
        }
        self.fetch(download, &revision)?;
        // The files have a draft of their own, as they do not count toward the size of the download.
        let draft = store.draft()?;
        let files = draft.path().join("checkout");
        check_out(download, &revision.commit, &files)?;
        Ok(store.put(&key, &files)?)
    }

    /// For any other kind of URL, such as `name::address`, Git would run a program of that name.
    fn validate(&self) -> Result<(), PullError> {
        let is_known = match self.url.split_once("://") {
            Some((scheme, rest)) => {
                matches!(scheme, "https" | "http" | "ssh" | "git" | "file")
                    && !rest.starts_with('-')
            }
            None => self.is_local() || is_scp_like(self.url),
        };
        if !is_known || self.url.contains(char::is_control) {
            return Err(PullError::Invalid("its URL is not https, http, ssh, git or file"));
        }
        Ok(())
    }

    fn fetch(&self, download: &Download, revision: &Revision) -> Result<(), PullError> {
        let fetch = |options: &[&str], wanted: &[&str]| {
            let mut command = git(download);
            command
                .args(["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"])
                .args(options);
            download.run(command.args(["--", self.url]).args(wanted)).map(drop)
        };
        let is_commit = revision.wanted == revision.commit;
        match fetch(&["--depth=1"], &[&revision.wanted]) {
            // No server knows an abbreviated hash, and some give a commit only by a branch or tag.
            Err(PullError::Failed(_)) if is_commit => {
                fetch(&[], &["refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*"])
            }
            // A server of plain files cannot leave out the history.
            Err(PullError::Failed(message)) if message.contains("shallow") => {
                fetch(&[], &[&revision.wanted])
            }
            other => other,
        }
    }
}

/// Whether it is `host:path` or `user@host:path`.
fn is_scp_like(url: &str) -> bool {
    let Some((host, path)) = url.split_once(':') else { return false };
    host.starts_with(|first: char| first.is_ascii_alphanumeric())
        && host.chars().all(|each| each.is_ascii_alphanumeric() || "-_.@".contains(each))
        && !path.starts_with([':', '-'])
}

fn git(download: &Download) -> Command {
    let mut command = Command::new("git");
    // Windows' Git does not understand canonical paths, so paths are given from this folder.
    command.current_dir(download.folder()).arg("--git-dir=git");
    for setting in SETTINGS {
        command.args(["-c", setting]);
    }
    command.args(["-c", "core.hooksPath=/dev/null"]);
    // If we are killed, this still ends a transfer that has stalled.
    let seconds = download.time_limit.as_secs() + 1;
    command.args(["-c", "http.lowSpeedLimit=1", "-c", &format!("http.lowSpeedTime={seconds}")]);
    for variable in REPOSITORY_VARIABLES {
        command.env_remove(variable);
    }
    // SSH then puts its questions to `false`, and not to the terminal.
    command.env("SSH_ASKPASS", "false").env("SSH_ASKPASS_REQUIRE", "force");
    command.env("GIT_TERMINAL_PROMPT", "0").env("GCM_INTERACTIVE", "never").env("LC_ALL", "C");
    command
}

fn check_out(download: &Download, commit: &str, files: &Path) -> Result<(), PullError> {
    let tree = format!("{commit}^{{tree}}");
    // A small download can unpack to any size, so the files are measured before they are written.
    let listing =
        download.run(git(download).args(["ls-tree", "-r", "--long", "--abbrev=4", &tree]))?;
    let mut size = Size::default();
    for line in listing.lines() {
        let bytes = line.split_whitespace().nth(3).and_then(|field| field.parse().ok());
        size.add_file(bytes.unwrap_or(0));
        size.check(MAX_SOURCE_BYTES)?;
    }

    // A repository's own attributes could have its files put through programs such as Git LFS.
    let info = download.folder().join("git").join("info");
    fs::create_dir_all(&info)?;
    fs::write(info.join("attributes"), "* -filter -text -ident -working-tree-encoding\n")?;
    fs::create_dir(files)?;
    let mut command = git(download);
    command.arg("--work-tree").arg(relative(download.folder(), files));
    download.run(command.args(["read-tree", "--reset", "-u", &tree]))?;

    remove_outward_links(files)?;
    // This marks the top of a repository, so that nothing looks for one further up.
    Ok(fs::create_dir(files.join(".git"))?)
}

/// A link must not give a renderer the user's files. One that dangles here might not in the store.
fn remove_outward_links(root: &Path) -> std::io::Result<()> {
    for entry in WalkDir::new(root) {
        let entry = entry?;
        if entry.path_is_symlink()
            && !entry.path().canonicalize().is_ok_and(|target| target.starts_with(root))
        {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}
