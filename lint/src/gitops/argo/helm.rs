//! An Application's source that is a chart.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::GlobBuilder;
use serde_json::Value;

use super::source::{Source, revision};
use crate::discover::{Release, Target, ValuesFile};
use crate::files::{join_lexically, with_slashes};
use crate::gitops::json::{flag, items, scalar, some_text, text};
use crate::gitops::plan::{Job, NoPlan, Plan, Planner};
use crate::gitops::repository::SourceRoot;
use crate::gitops::values::{file_layer, layer, set_path, typed};
use crate::load::{DeployerInputs, ValuesWritten};
use crate::report::Reason;

pub(super) fn add(planner: &Planner<'_>, source: &Source, plan: &mut Plan) -> Result<(), NoPlan> {
    let helm = &source.fields["helm"];
    let namespace = some_text(planner.object, "/spec/destination/namespace");
    let mut release = Release {
        chart: source.path.clone(),
        name: Some(
            some_text(helm, "/releaseName").unwrap_or(planner.deployer.id.name()).to_owned(),
        ),
        namespace: some_text(helm, "/namespace").or(namespace).map(str::to_owned),
        kube_version: text(helm, "/kubeVersion").parse().ok(),
        api_versions: items(helm, "/apiVersions").iter().map(scalar).collect(),
        label: Some(planner.label()),
        ..Release::default()
    };
    // The chart is deployed even if its values cannot be found, so its defaults are not checked.
    plan.read.push(source.path.clone());
    add_values_files(planner, source, &mut release)?;

    let mut inputs = DeployerInputs { is_copy: source.root.is_copy, ..DeployerInputs::default() };
    for path in [source.path.join("values.yaml")].iter().chain(&release.values) {
        if !planner.fetcher.is_fetched(path) {
            inputs.values.extend(file_layer(planner.files, planner.names, path));
        }
    }
    let inline = match helm.get("valuesObject") {
        Some(map @ Value::Object(_)) => {
            Some((map.to_string(), ValuesWritten::Map(source.field(planner, "/helm/valuesObject"))))
        }
        _ => some_text(helm, "/values").map(|text| {
            (text.to_owned(), ValuesWritten::Text(source.field(planner, "/helm/values")))
        }),
    };
    if let Some((text, written)) = inline {
        release.inline_values = Some(text.clone());
        inputs.values.extend(layer(text, written));
    }
    add_parameters(planner, source, &mut release, &mut inputs)?;
    plan.jobs.push(Job::new(
        Target::Release(Arc::new(release.with_dependencies(planner.files))),
        inputs,
    ));
    Ok(())
}

fn add_values_files(
    planner: &Planner<'_>,
    source: &Source,
    release: &mut Release,
) -> Result<(), NoPlan> {
    let may_be_missing = flag(&source.fields, "/helm/ignoreMissingValueFiles");
    let is_packed = !planner.files.is_folder(&source.path);
    let mut found = Vec::new();
    for written in items(&source.fields, "/helm/valueFiles").iter().filter_map(Value::as_str) {
        if is_packed && !written.starts_with('$') && !written.contains("://") {
            if release.default_values.is_empty() {
                release
                    .default_values
                    .push(ValuesFile { path: "values.yaml".into(), may_be_missing: true });
            }
            let path = source.expand(planner, written.trim_start_matches('/'));
            let path = join_lexically(PathBuf::new(), path.as_ref());
            release.default_values.push(ValuesFile { path, may_be_missing });
            continue;
        }
        let (root, path) = locate(planner, source, written)?;
        if path.to_string_lossy().contains(['*', '?', '[']) {
            found.extend(matching(planner, &root, &path)?.into_iter().map(|path| (path, true)));
            continue;
        }
        match planner.existing(&root, &path, "values file") {
            Ok(path) => found.push((path, false)),
            Err(_) if may_be_missing => {}
            Err(missing) => return Err(missing),
        }
    }
    // A file that is listed by name counts at that place, and not where a pattern matches it.
    for (path, is_from_pattern) in &found {
        if !is_from_pattern || !found.contains(&(path.clone(), false)) {
            release.values.push(path.clone());
        }
    }
    Ok(())
}

/// The repository that holds a file that the source names, and the file's path from its root.
fn locate(
    planner: &Planner<'_>,
    source: &Source,
    written: &str,
) -> Result<(SourceRoot, PathBuf), NoPlan> {
    if written.contains("://") {
        return Err(NoPlan::because(
            Reason::Remote,
            "one of its values files is a URL, which is never fetched",
        ));
    }
    let (first, rest) = written.split_once('/').unwrap_or((written, ""));
    let mut sources = items(planner.object, "/spec/sources").iter();
    if let Some(name) = first.strip_prefix('$')
        && let Some(other) = sources.find(|other| other["ref"] == name)
    {
        let path = source.expand(planner, rest);
        // The file may be optional or a pattern, so its first folder shows whose repository this is.
        let start = path.split_once('/').map_or("", |(folder, _)| folder);
        let root = planner.git_source(
            text(other, "/repoURL"),
            revision(&other["targetRevision"]),
            start,
        )?;
        return Ok((root, path.into()));
    }
    let path = source.expand(planner, written);
    let chart = source.path.strip_prefix(&source.root.folder).unwrap_or(Path::new(""));
    Ok((source.root.clone(), chart.join(path)))
}

/// The files that a pattern matches, in lexical order.
fn matching(
    planner: &Planner<'_>,
    root: &SourceRoot,
    pattern: &Path,
) -> Result<Vec<PathBuf>, NoPlan> {
    let is_plain = |part: &std::path::Component<'_>| {
        !part.as_os_str().to_string_lossy().contains(['*', '?', '['])
    };
    let start: PathBuf = pattern.components().take_while(is_plain).collect();
    let rest = with_slashes(pattern.strip_prefix(&start).unwrap_or(pattern));
    let glob = GlobBuilder::new(&rest).literal_separator(true).build();
    let (Some(folder), Ok(glob)) = (root.resolve(planner.files, start), glob) else {
        return Ok(Vec::new());
    };
    let matcher = glob.compile_matcher();
    let mut found = Vec::new();
    for path in planner.all_under(&folder)? {
        let real = planner.files.real(&path);
        let is_match = path.strip_prefix(&folder).is_ok_and(|inner| matcher.is_match(inner));
        if is_match && real.starts_with(&root.folder) {
            found.push(real);
        }
    }
    Ok(found)
}

fn add_parameters(
    planner: &Planner<'_>,
    source: &Source,
    release: &mut Release,
    inputs: &mut DeployerInputs,
) -> Result<(), NoPlan> {
    let helm = &source.fields["helm"];
    for (index, parameter) in items(helm, "/parameters").iter().enumerate() {
        let name = text(parameter, "/name");
        let value = source.expand(planner, &scalar(&parameter["value"]));
        let is_list = value.starts_with('{') && value.ends_with('}');
        let escaped =
            if is_list { value.clone() } else { value.replace("\\,", ",").replace(',', "\\,") };
        let pairs = if flag(parameter, "/forceString") {
            &mut release.set_string
        } else {
            &mut release.set
        };
        pairs.push(format!("{name}={escaped}"));

        let mut alone = Value::Null;
        if set_path(&mut alone, name, typed(&value)).is_some() {
            let written = source.field(planner, &format!("/helm/parameters/{index}/value"));
            inputs.values.extend(layer(alone.to_string(), ValuesWritten::Scalar(written)));
        }
    }
    for parameter in items(helm, "/fileParameters") {
        let (root, path) = locate(planner, source, text(parameter, "/path"))?;
        let path = planner.existing(&root, path, "file parameter")?;
        release.set_file.push((text(parameter, "/name").to_owned(), path));
    }
    Ok(())
}
