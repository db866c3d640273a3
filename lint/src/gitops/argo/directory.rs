//! An Application's source that is a folder of plain manifests.

use globset::{Glob, GlobMatcher};
use serde_json::Value;

use super::source::Source;
use crate::discover::{PlainFile, Role, Target};
use crate::gitops::json::{flag, some_text};
use crate::gitops::plan::{Job, NoPlan, Plan, Planner};
use crate::load::DeployerInputs;
use crate::report::{NotChecked, Reason};

const SKIP_MARK: &str = "+argocd:skip-file-rendering";

pub(super) fn add(planner: &Planner<'_>, source: &Source, plan: &mut Plan) -> Result<(), NoPlan> {
    let (files, options) = (planner.files, &source.fields["directory"]);
    let (include, exclude) = (glob(options, "/include")?, glob(options, "/exclude")?);
    let mut jsonnet = Vec::new();
    for path in planner.all_under(&source.path)? {
        let Ok(inner) = path.strip_prefix(&source.path) else { continue };
        let is_wanted = (inner.components().count() == 1 || flag(options, "/recurse"))
            && include.as_ref().is_none_or(|glob| glob.is_match(inner))
            && !exclude.as_ref().is_some_and(|glob| glob.is_match(inner));
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        if !is_wanted || !["yaml", "yml", "json", "jsonnet"].contains(&&*extension) {
            continue;
        }
        let Some(path) =
            source.root.resolve(files, path.strip_prefix(&source.root.folder).unwrap_or(&path))
        else {
            continue;
        };
        if extension == "jsonnet" {
            jsonnet.push(planner.names.of(&path));
            continue;
        }
        // A file that cannot be opened is still rendered, which reports why.
        let file = files.open(&path, planner.names.of(&path)).ok();
        if file.as_ref().is_some_and(|file| file.text().contains(SKIP_MARK)) {
            plan.read.push(path);
        } else if file.is_none_or(|file| file.text().contains("apiVersion")) {
            let file =
                PlainFile { path, role: Role::Named, is_in_chart: false, may_be_template: false };
            let inputs =
                DeployerInputs { is_copy: source.root.is_copy, ..DeployerInputs::default() };
            plan.jobs.push(Job::new(Target::File(file), inputs));
        }
    }
    if !jsonnet.is_empty() {
        let message = format!("Jsonnet is not run, so {} gave no objects", jsonnet.join(", "));
        plan.unchecked.push(NotChecked::new(Reason::Tool, message));
    }
    Ok(())
}

/// In these patterns `*` also matches `/`.
fn glob(options: &Value, pointer: &str) -> Result<Option<GlobMatcher>, NoPlan> {
    let Some(pattern) = some_text(options, pointer) else { return Ok(None) };
    match Glob::new(pattern) {
        Ok(glob) => Ok(Some(glob.compile_matcher())),
        Err(error) => Err(NoPlan::Invalid(format!("its directory pattern is malformed: {error}"))),
    }
}
