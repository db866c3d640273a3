//! Reads one commit with Git's plumbing, which touches neither the work tree nor the index, and runs
//! no hook or filter.

use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, bail, ensure};
use seaworthy_document::yaml::MAX_FILE_BYTES;

use crate::discover::is_input;
use crate::fetch::REPOSITORY_VARIABLES;
use crate::files::Files;

const PARTIAL_CLONE: &str = "the clone lacks some of that revision's files; pass --fetch to let Git \
                             get them, or clone without --filter";

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Mode {
    File,
    Link,
    Submodule,
}

#[derive(Debug)]
pub(super) struct Entry {
    /// Absolute.
    pub(super) path: PathBuf,
    pub(super) mode: Mode,
    id: String,
}

pub(super) struct Repository<'a> {
    root: &'a Path,
    /// Whether a partial clone may get the objects that it lacks.
    may_fetch: bool,
}

impl<'a> Repository<'a> {
    pub(super) fn open(files: &Files, root: &'a Path, may_fetch: bool) -> anyhow::Result<Self> {
        if files.is_untrusted() {
            let git = root.join(".git");
            let leads_out = |name: &str| git.join(name).symlink_metadata().is_ok();
            ensure!(
                files.real(&git.join("objects")) == git.join("objects")
                    && git.is_dir()
                    && !["commondir", "objects/info/alternates"].into_iter().any(leads_out),
                "this .git leads to another repository, which --untrusted does not read"
            );
        }
        Ok(Self { root, may_fetch: may_fetch && !files.is_untrusted() })
    }

    fn git(&self) -> Command {
        let mut command = Command::new("git");
        for variable in REPOSITORY_VARIABLES {
            command.env_remove(variable);
        }
        if !self.may_fetch {
            // A Git before 2.44 knows only the second.
            command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "none");
        }
        // Given its folder, Git accepts a checkout of another user's, as in a CI container.
        command.current_dir(self.root).args(["--git-dir=.git", "-c", "core.fsmonitor=false"]);
        command.stdin(Stdio::null());
        command
    }

    /// What Git printed, or `None` if it failed.
    fn output(&self, arguments: &[&str]) -> anyhow::Result<Option<String>> {
        let output = self.git().args(arguments).output().context("cannot run git")?;
        Ok(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned()))
    }

    /// The id of the commit that the user named.
    pub(super) fn commit(&self, revision: &str) -> anyhow::Result<String> {
        let name = format!("{revision}^{{commit}}");
        let id = self.output(&["rev-parse", "--verify", "--quiet", "--end-of-options", &name])?;
        if let Some(id) = id.filter(|id| id.trim().bytes().all(|it| it.is_ascii_hexdigit())) {
            return Ok(id.trim().to_owned());
        }
        match self.output(&["rev-parse", "--is-shallow-repository"])?.as_deref().map(str::trim) {
            Some("true") => bail!(
                "this shallow clone does not have that revision; run `git fetch --unshallow`, or \
                 set `fetch-depth: 0` on actions/checkout"
            ),
            Some(_) => bail!(
                "Git knows no such revision; check the name, or get it with `git fetch` (a \
                 remote's branch is named like origin/main)"
            ),
            None => bail!("Git cannot read the repository at {}", self.root.display()),
        }
    }

    pub(super) fn entries(&self, commit: &str) -> anyhow::Result<Vec<Entry>> {
        let listed = self.output(&["ls-tree", "-r", "-z", "--full-tree", commit])?;
        let mut entries = Vec::new();
        for line in listed.context(PARTIAL_CLONE)?.split('\0') {
            let Some((fields, path)) = line.split_once('\t') else { continue };
            let [mode, _, id] = fields.split(' ').collect::<Vec<_>>()[..] else { continue };
            // A crafted tree can hold `..`, which no checkout would have written.
            if !Path::new(path).components().all(|part| matches!(part, Component::Normal(_))) {
                continue;
            }
            let mode = match mode {
                "120000" => Mode::Link,
                "160000" => Mode::Submodule,
                _ => Mode::File,
            };
            let path = self.root.components().chain(Path::new(path).components()).collect();
            entries.push(Entry { path, mode, id: id.to_owned() });
        }
        Ok(entries)
    }

    /// Gives `take` the content of each entry. Of a file past the limit of size it gets just enough
    /// to be refused for that.
    pub(super) fn read(
        &self,
        entries: &[&Entry],
        take: impl FnMut(&Entry, Vec<u8>) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        // Through a pipe, each side could wait for the other.
        let mut ids = io::BufWriter::new(tempfile::tempfile()?);
        for entry in entries {
            writeln!(ids, "{}", entry.id)?;
        }
        let mut ids = ids.into_inner()?;
        ids.rewind()?;
        let mut command = self.git();
        command.args(["cat-file", "--batch"]).stdin(ids);
        let mut git = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let output = git.stdout.take().context("cannot run git")?;
        // With its output closed, Git ends even if it was not read to the end.
        let result = read_batch(BufReader::new(output), entries, take);
        git.wait()?;
        result
    }
}

fn read_batch(
    mut output: impl BufRead,
    entries: &[&Entry],
    mut take: impl FnMut(&Entry, Vec<u8>) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    for entry in entries {
        let mut header = String::new();
        output.read_line(&mut header)?;
        let Some(size) = header.split(' ').nth(2).and_then(|it| it.trim().parse::<u64>().ok())
        else {
            ensure!(!is_input(&entry.path), PARTIAL_CLONE);
            continue;
        };
        // A line break follows the content.
        let mut rest = output.by_ref().take(size + 1);
        let mut content = Vec::new();
        rest.by_ref().take(size.min(MAX_FILE_BYTES + 1)).read_to_end(&mut content)?;
        io::copy(&mut rest, &mut io::sink())?;
        ensure!(rest.limit() == 0, "git stopped in the middle of a file");
        if size <= MAX_FILE_BYTES || is_input(&entry.path) {
            take(entry, content)?;
        }
    }
    Ok(())
}
