//! Decides what each input file is part of, and fetches the texts to be parsed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use seaworthy_policies::KubeVersion;

use super::charts::Charts;
use super::paths::Names;
use super::settings::Settings;
use super::text::{Form, Role, Text};
use super::{Args, Remarks, Request, SourceFile, file, overlays, walk};
use crate::report::Remark;

/// Canonical files that no renderer has yet claimed.
pub(super) type Files = BTreeMap<PathBuf, Role>;

pub(super) fn gather(
    args: &Args,
    request: &Request<'_>,
    settings: &Settings,
    version: KubeVersion,
    remarks: &mut Remarks,
) -> anyhow::Result<Vec<Text>> {
    let mut names = Names::new();
    let (stdin, paths): (Vec<_>, Vec<_>) =
        request.paths.iter().partition(|path| *path == Path::new("-"));
    let mut files = list(paths, true, settings, &mut names, remarks);
    for (path, role) in list(request.with, false, settings, &mut names, remarks) {
        files.entry(path).or_insert(role);
    }
    if let Some(nodes) = &args.nodes {
        files.insert(names.learn(nodes), Role::Nodes);
    }

    let charts = Charts::find(&files, request.paths, settings);
    let releases = charts.claim(&mut files, args, &names, remarks)?;
    let mut texts = overlays::build(&mut files, settings, &mut names, remarks);
    texts.extend(charts.render(&releases, version, &names, remarks));

    let opened: Vec<_> =
        files.par_iter().map(|(path, role)| (*role, open(path, *role, &charts, &names))).collect();
    let stdin = stdin.first().map(|_| (Role::Named, SourceFile::stdin().map(Some)));
    for (role, result) in opened.into_iter().chain(stdin) {
        match result {
            Ok(Some(file)) => texts.push(Text { file, role, form: Form::Plain }),
            Ok(None) => remarks.skipped += usize::from(role != Role::Lookup),
            Err(error) => remarks.fail(role, error),
        }
    }
    Ok(texts)
}

fn list<'a>(
    given: impl IntoIterator<Item = &'a PathBuf>,
    is_linted: bool,
    settings: &Settings,
    names: &mut Names,
    remarks: &mut Remarks,
) -> Files {
    let (named, found) =
        if is_linted { (Role::Named, Role::Found) } else { (Role::Lookup, Role::Lookup) };
    let mut files = Files::new();
    let mut folders = Vec::new();
    for given in given {
        let path = names.learn(given);
        match given.metadata() {
            Err(error) => {
                remarks.errors.push(Remark::about(names.of(&path), format!("cannot read: {error}")))
            }
            Ok(_) if settings.exclusions.cover(&path) => {
                remarks.skip(named, names.of(&path), "excluded by the config");
            }
            Ok(metadata) if metadata.is_dir() => folders.push(path),
            Ok(_) => drop(files.insert(path, named)),
        }
    }
    let walked = walk::walk(&folders, &settings.exclusions, names);
    walked.errors.into_iter().for_each(|error| remarks.fail(found, error));
    for path in walked.files {
        files.entry(path).or_insert(found);
    }
    files
}

/// `None` for a file that is plainly no manifest.
fn open(
    path: &Path,
    role: Role,
    charts: &Charts<'_>,
    names: &Names,
) -> Result<Option<std::sync::Arc<SourceFile>>, Remark> {
    let was_walked = matches!(role, Role::Found | Role::Lookup);
    let is_json = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
    if was_walked && is_json && !file::json_may_be_manifest(path) {
        return Ok(None);
    }
    let file = SourceFile::open(path, names.of(path))?;
    let is_template = charts.holding(path).is_some() && file.text().contains("{{");
    Ok((!is_template).then_some(file))
}

impl Remarks {
    pub(super) fn fail(&mut self, role: Role, error: Remark) {
        if role == Role::Lookup { &mut self.lookup_errors } else { &mut self.errors }.push(error);
    }

    pub(super) fn skip(&mut self, role: Role, file: std::sync::Arc<str>, reason: &str) {
        self.skipped += usize::from(role != Role::Lookup);
        if role == Role::Named {
            self.notices.push(Remark::about(file, reason));
        }
    }
}
