//! Works out how a Git revision differs from the files on disk.

mod git;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use ignore::WalkBuilder;

use self::git::{Entry, Mode, Repository};
use crate::discover::is_input;
use crate::files::{Differences, Files};
use crate::options::Options;
use crate::settings::CONFIG_FILE;

/// The most that is held of the files that have been changed or deleted.
const MAX_BYTES: usize = 512 << 20;

pub(crate) fn differences(
    files: &Files,
    options: &Options,
    revision: &str,
) -> anyhow::Result<Differences> {
    let root = root(files, options)?;
    let repository = Repository::open(files, &root, options.fetch)?;
    let entries = repository.entries(&repository.commit(revision)?)?;
    let mut differences = Differences::default();
    note_added(files, &root, &entries, &mut differences);

    // Any file can be the source of a generated ConfigMap. Its content changes no finding, so it is
    // wanted only if the overlay could not be built without it.
    let is_wanted = |entry: &&Entry| {
        entry.mode == Mode::File && (is_input(&entry.path) || !entry.path.is_file())
    };
    let wanted: Vec<_> = entries.iter().filter(is_wanted).collect();
    let mut bytes = 0;
    repository.read(&wanted, |entry, content| {
        let is_in_place = !files.is_unsaved(&entry.path)
            && files.is_file(&entry.path)
            && files.real(&entry.path) == entry.path;
        let now = is_in_place.then(|| files.content(&entry.path)).flatten();
        if now.is_some_and(|now| is_same_text(&now, &content)) {
            return Ok(());
        }
        bytes += content.len();
        ensure!(bytes <= MAX_BYTES, "more than {} MiB has changed", MAX_BYTES >> 20);
        differences.content.insert(entry.path.clone(), content.into());
        Ok(())
    })?;

    // Settings that are new hold for both sides, so that adding them makes no finding new.
    let Options { config, nodes, profiles, values, .. } = options;
    for path in [config, nodes, profiles].into_iter().flatten().chain(values) {
        differences.added.remove(&files.real(path));
    }
    differences.added.retain(|path| !path.ends_with(CONFIG_FILE));
    Ok(differences)
}

fn root(files: &Files, options: &Options) -> anyhow::Result<PathBuf> {
    let mut roots = HashSet::new();
    for given in &options.paths {
        let root = files.repository(&files.real(given)).map(Path::to_owned);
        roots.insert(root.with_context(|| format!("{} is in no Git repository", given.display()))?);
    }
    ensure!(roots.len() <= 1, "the paths are in several Git repositories; lint each by itself");
    roots.into_iter().next().context("there is no path to compare")
}

/// Notes what the disk has and the revision lacks. A link counts as new where there was a file.
fn note_added(files: &Files, root: &Path, entries: &[Entry], differences: &mut Differences) {
    let of_mode = |mode| -> HashSet<_> {
        entries.iter().filter(|it| it.mode == mode).map(|it| it.path.clone()).collect()
    };
    let (had_files, had_links) = (of_mode(Mode::File), of_mode(Mode::Link));
    let submodules = of_mode(Mode::Submodule);
    // What Git ignores, such as a chart's downloaded dependencies, serves both sides. A stranger
    // could commit a file and ignore it too.
    let honours_ignores = !files.is_untrusted();
    let mut walk = WalkBuilder::new(root);
    walk.standard_filters(false).git_ignore(honours_ignores).git_exclude(honours_ignores);
    walk.filter_entry(move |entry| {
        let is_submodule = submodules.contains(entry.path()) && entry.path().join(".git").exists();
        entry.file_name() != ".git" && !is_submodule
    });
    for entry in walk.build().flatten() {
        let had = if entry.path_is_symlink() { &had_links } else { &had_files };
        if !entry.file_type().is_some_and(|it| it.is_dir()) && !had.contains(entry.path()) {
            differences.added.insert(entry.into_path());
        }
    }
}

/// Git can check a file out with other line endings than it stores.
fn is_same_text(one: &[u8], other: &[u8]) -> bool {
    let is_kept = |byte: &&u8| **byte != b'\r';
    one == other || one.iter().filter(is_kept).eq(other.iter().filter(is_kept))
}
