//! Decides which of a text's faults are errors, which are notices, and which mean that it is simply
//! no manifest.

mod operators;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use seaworthy_document::yaml;
use seaworthy_policies::{Kind, Object};

use crate::discover::{Remarks, Role, is_kustomization};
use crate::files::Files;
use crate::load::{Fault, Loaded, Manifests};
use crate::locate::locate_faults;
use crate::render::{Producer, Render};
use crate::report::{Remark, counted};

pub(super) fn add_for(files: &Files, manifests: &Manifests, remarks: &mut Remarks) {
    let each = manifests.all().par_iter().map(|loaded| remarks_on(files, loaded));
    remarks.append(each.reduce(Remarks::default, |mut earlier, later| {
        earlier.append(later);
        earlier
    }));
    remarks.unchecked.extend(operators::unchecked(files, manifests));
    remarks.left_out += count_unused(&std::mem::take(&mut remarks.unlisted), manifests);
    if let Some(first) = remarks.lookup_errors.first() {
        let count = counted(remarks.lookup_errors.len(), "input error");
        let message = format!("lookups may be incomplete: --with met {count}, such as {first}");
        remarks.notices.push(Remark::general(message));
    }
}

/// How many of these files went into no render.
fn count_unused(paths: &[PathBuf], manifests: &Manifests) -> usize {
    if paths.is_empty() {
        return 0;
    }
    let mut used: HashSet<&Path> = HashSet::new();
    for Loaded { render, .. } in manifests.all() {
        used.extend(render.written_files().into_iter().filter_map(|file| file.path.as_deref()));
        if let Producer::Helm { release, .. } = &render.producer {
            used.insert(&release.chart);
        }
    }
    paths.iter().filter(|path| !path.ancestors().any(|holder| used.contains(holder))).count()
}

fn remarks_on(files: &Files, Loaded { render, parsed, .. }: &Loaded) -> Remarks {
    let mut remarks = Remarks::default();
    let name = || render.file.name.clone();
    let has_nodes = || parsed.objects.iter().any(|object| object.kind() == Kind::Node);
    if render.role == Role::Nodes && !has_nodes() {
        let message = "--nodes needs Node objects, and this file has none";
        remarks.errors.push(Remark::about(name(), message));
    }
    let is_manifest = !parsed.objects.is_empty()
        || !parsed.faults.is_empty()
        || parsed.syntax_errors.iter().any(|(part, error)| is_meant(render, *part, error));
    let mut syntax_errors =
        parsed.syntax_errors.iter().map(|(part, error)| syntax_error(render, *part, error));
    if is_manifest {
        // In a file of manifests, kubectl stops at any part that it cannot parse.
        for error in syntax_errors.chain(locate_faults(files, render, &parsed.faults)) {
            remarks.fail(render.role, error);
        }
        if render.role.is_linted()
            && let Some(&place) = parsed.others.first()
        {
            let message = "this document is not a manifest: it has no apiVersion and kind".into();
            let fault = Fault { place, pointer: String::new(), message };
            remarks.notices.extend(locate_faults(files, render, &[fault]));
        }
    } else if render.is_plain() {
        remarks.skip(render.role, name(), "not a manifest");
        if render.role.is_linted()
            && let Some(Remark { location, message }) = syntax_errors.next()
        {
            let message = format!("skipped, as it is neither a manifest nor valid YAML: {message}");
            remarks.notices.push(Remark { location, message });
        }
    } else {
        remarks.notices.push(Remark::about(name(), "renders no objects"));
    }
    remarks
}

fn syntax_error(render: &Render, part: u32, error: &yaml::Error) -> Remark {
    let file = &render.file;
    match &render.producer {
        Producer::File => Remark::of_yaml(&file.name, error.clone()),
        Producer::Helm { templates, .. } => {
            let template = templates.at(file.source.part_range(part).end - 1);
            Remark::about(template.name.clone(), &error.message)
        }
        Producer::Kustomize(_) => Remark::about(file.name.clone(), &error.message),
    }
}

/// Whether a part that cannot be parsed was meant as a manifest.
fn is_meant(render: &Render, part: u32, error: &yaml::Error) -> bool {
    let file = &render.file;
    if file.name.ends_with(".tpl") {
        return false;
    }
    let text = &file.text()[file.source.part_range(part)];
    render.role == Role::Nodes
        || (render.role == Role::Named && !is_other_dialect(text))
        || error.is_past_limit
        || resembles_manifest(text)
        || file.path.as_deref().is_some_and(is_kustomization)
}

fn resembles_manifest(text: &str) -> bool {
    let is_identity = |line: &str| line.starts_with("apiVersion") || line.starts_with("kind:");
    text.contains("\"apiVersion\"") || text.contains("apiVersion:") || text.lines().any(is_identity)
}

/// Whether this may be sound for another program: a template, JSON with comments, or YAML with
/// directives or tags. A pre-commit hook is handed such files too.
fn is_other_dialect(text: &str) -> bool {
    let is_foreign = |line: &str| {
        ["//", "/*", "%", "--- "].iter().any(|start| line.trim_start().starts_with(start))
    };
    ["{{", "{%", "<%"].iter().any(|mark| text.contains(mark)) || text.lines().any(is_foreign)
}

/// Counts the GitOps objects that deploy something else, which a clean result says nothing about.
pub(super) fn unchecked_sources<'a>(objects: impl Iterator<Item = &'a Arc<Object>>) -> Vec<Remark> {
    const DEPLOYERS: [(&str, &str, &str); 3] = [
        ("Flux", "helm.toolkit.fluxcd.io/", "HelmRelease"),
        ("Argo CD", "argoproj.io/", "Application"),
        ("Argo CD", "argoproj.io/", "ApplicationSet"),
    ];
    let unknown: Vec<_> = objects.filter(|object| object.kind() == Kind::Other).collect();
    let mut notices = Vec::new();
    for (tool, group, kind) in DEPLOYERS {
        let ids = unknown.iter().map(|object| object.id());
        let ids = ids.filter(|id| id.kind() == kind && id.api_version().starts_with(group));
        notices.push(Remark::general(match ids.collect::<BTreeSet<_>>().len() {
            0 => continue,
            1 => format!("1 {tool} {kind} object points at a source that was not checked"),
            count => {
                format!("{count} {tool} {kind} objects point at sources that were not checked")
            }
        }));
    }
    notices
}
