//! The files of an ExternalArtifact, which an ArtifactGenerator copies together from other sources.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use globset::{GlobBuilder, GlobMatcher};
use seaworthy_document::yaml::read_documents;
use serde_json::Value;

use super::source::{self, Source, SourceRef};
use crate::files::join_lexically;
use crate::gitops::json::{items, text};
use crate::gitops::plan::{NoPlan, Plan, Planner};
use crate::gitops::repository::SourceRoot;
use crate::helm::merge;
use crate::render::Scratch;
use crate::report::Reason;

/// One item of an artifact's `copy`.
struct CopyStep<'a> {
    /// The file, or the folder before the first wildcard.
    from: PathBuf,
    /// What follows that folder, such as `**`. Empty for a file or a whole folder.
    pattern: String,
    /// Relative to the artifact's root.
    to: PathBuf,
    written: &'a Value,
    root: SourceRoot,
}

/// The source that a reference of any kind names, with the place of `path` in it.
pub(super) fn resolve(
    planner: &Planner<'_>,
    reference: SourceRef<'_>,
    path: &str,
    plan: &mut Plan,
) -> Result<(Source, PathBuf), NoPlan> {
    if reference.kind != "ExternalArtifact" {
        return Ok((source::find(planner, reference, path)?, path.into()));
    }
    let (generator, artifact) = generator_of(planner, reference)?;
    let mut steps = Vec::new();
    for written in items(&artifact, "/copy") {
        steps.push(copy_step(planner, &generator, reference.namespace, written)?);
    }
    let path = join_lexically(PathBuf::new(), Path::new(path.trim_start_matches('/')));
    if let Some((root, path)) = in_place(&steps, &path) {
        return Ok((Source { root, ignore: String::new() }, path));
    }
    let folder = assemble(planner, &steps, plan).map_err(|error| {
        NoPlan::because(
            Reason::MissingFile,
            format!("its artifact cannot be put together: {error}"),
        )
    })?;
    Ok((Source { root: SourceRoot { folder, is_copy: true }, ignore: String::new() }, path))
}

fn generator_of(planner: &Planner<'_>, reference: SourceRef<'_>) -> Result<(Value, Value), NoPlan> {
    for listed in planner.catalog.all("ArtifactGenerator").rev() {
        let generator = listed.json();
        let mut artifacts = items(&generator, "/spec/artifacts").iter();
        let is_near = ["", reference.namespace].contains(&listed.namespace.as_str());
        if is_near && let Some(artifact) = artifacts.find(|it| it["name"] == reference.name) {
            planner.rests_on(listed);
            return Ok((generator.clone(), artifact.clone()));
        }
    }
    Err(if planner.may_wait() { NoPlan::Waiting } else { reference.not_in_view() })
}

fn copy_step<'a>(
    planner: &Planner<'_>,
    generator: &Value,
    namespace: &str,
    written: &'a Value,
) -> Result<CopyStep<'a>, NoPlan> {
    let from = text(written, "/from").trim_start_matches('@');
    let (alias, from) = from.split_once('/').unwrap_or((from, ""));
    let mut sources = items(generator, "/spec/sources").iter();
    let Some(reference) = sources.find(|source| source["alias"] == alias) else {
        return Err(NoPlan::Invalid(format!("its ArtifactGenerator has no source `{alias}`")));
    };
    let end = match from.find(['*', '?', '[', '{']) {
        Some(wildcard) => from[..wildcard].rfind('/').map_or(0, |slash| slash + 1),
        None => from.len(),
    };
    let (start, pattern) = from.split_at(end);
    let root = source::find(planner, SourceRef::new(reference, namespace), start)?.root;
    let from = planner.existing(&root, start, "artifact's path")?;
    let to = text(written, "/to").trim_start_matches("@artifact");
    let is_into_folder = to.is_empty() || to.ends_with('/');
    let mut to = join_lexically(PathBuf::new(), Path::new(to.trim_start_matches('/')));
    // As with `cp`, a file or a folder that is named without a wildcard keeps its name.
    if pattern.is_empty() && !start.is_empty() && (is_into_folder || planner.files.is_folder(&from))
    {
        to.extend(from.file_name());
    }
    Ok(CopyStep { from, pattern: pattern.to_owned(), to, written, root })
}

/// Most artifacts are whole folders that keep their places beside each other. Such an artifact is
/// read where it is, so that findings point at the user's own files.
fn in_place(steps: &[CopyStep<'_>], path: &Path) -> Option<(SourceRoot, PathBuf)> {
    let holder = steps.iter().find(|step| path.starts_with(&step.to))?;
    let top = holder.from.ancestors().nth(holder.to.components().count())?;
    for step in steps {
        let is_whole = ["", "**"].contains(&step.pattern.as_str());
        let is_unchanged = step.written.get("exclude").is_none() && top.join(&step.to) == step.from;
        if !is_whole || !is_unchanged {
            return None;
        }
    }
    Some((holder.root.clone(), top.strip_prefix(&holder.root.folder).ok()?.join(path)))
}

/// Copies the files to a temporary folder, which `plan` keeps.
fn assemble(planner: &Planner<'_>, steps: &[CopyStep<'_>], plan: &mut Plan) -> io::Result<PathBuf> {
    let mut contents: BTreeMap<PathBuf, Vec<u8>> = BTreeMap::new();
    for step in steps {
        for (source, destination) in files_of(planner, step)? {
            let name = planner.names.of(&source);
            let mut content = planner.files.read(&source, &name).map_err(io::Error::other)?;
            if step.written["strategy"] == "Merge"
                && let Some(earlier) = contents.get(&destination)
            {
                content = merged(earlier, &content)?;
            }
            contents.insert(destination, content);
            plan.read.push(source);
        }
    }
    let scratch = Scratch::new()?;
    let folder = scratch.path().to_owned();
    for (path, content) in contents {
        // On Windows a path can still start with a drive or a backslash.
        if !path.components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(io::Error::other("one of its paths leads out of it"));
        }
        let path = folder.join(path);
        fs::create_dir_all(path.parent().unwrap_or(&folder))?;
        fs::write(path, content)?;
    }
    planner.files.admit_copy(&folder);
    plan.scratch = Some(scratch);
    Ok(folder)
}

/// Each file that a step copies, with its path in the artifact.
fn files_of(planner: &Planner<'_>, step: &CopyStep<'_>) -> io::Result<Vec<(PathBuf, PathBuf)>> {
    if !planner.files.is_folder(&step.from) {
        return Ok(vec![(step.from.clone(), step.to.clone())]);
    }
    let wanted = glob(if step.pattern.is_empty() { "**" } else { &step.pattern })?;
    let mut excluded = Vec::new();
    for pattern in items(step.written, "/exclude").iter().filter_map(Value::as_str) {
        excluded.push(glob(&format!("**/{}", pattern.trim_start_matches("**/")))?);
    }
    let mut found = Vec::new();
    for path in planner.files.all_under(&step.from)? {
        let Ok(inner) = path.strip_prefix(&step.from) else { continue };
        let is_inside = planner.files.real(&path).starts_with(&step.root.folder);
        if is_inside && wanted.is_match(inner) && !excluded.iter().any(|it| it.is_match(&path)) {
            found.push((path.clone(), step.to.join(inner)));
        }
    }
    Ok(found)
}

fn glob(pattern: &str) -> io::Result<GlobMatcher> {
    let glob = GlobBuilder::new(pattern).literal_separator(true).build();
    Ok(glob.map_err(io::Error::other)?.compile_matcher())
}

fn merged(earlier: &[u8], later: &[u8]) -> io::Result<Vec<u8>> {
    let mut values = Value::Null;
    for bytes in [earlier, later] {
        for document in read_documents(bytes).map_err(|error| io::Error::other(error.message))? {
            merge(&mut values, &document.root().to_json());
        }
    }
    Ok(values.to_string().into())
}
