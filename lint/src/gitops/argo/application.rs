//! An Argo CD Application: finds each of its sources and tells which tool renders it.

use std::path::Path;

use serde_json::Value;

use super::source::{Source, revision};
use super::{directory, helm, kustomize};
use crate::discover::kustomization_in;
use crate::fetch::Remote;
use crate::gitops::json::{items, scalar, some_text, text};
use crate::gitops::plan::{NoPlan, Plan, Planner};
use crate::helm::CHART_FILE;
use crate::report::Reason;

pub(in crate::gitops) fn plan(planner: &Planner<'_>) -> Result<Plan, NoPlan> {
    let object = planner.object;
    let mut sources = Vec::new();
    for (index, source) in items(object, "/spec/sources").iter().enumerate() {
        sources.push((format!("/spec/sources/{index}"), source));
    }
    for pointer in ["/spec/source", "/spec/sourceHydrator/drySource"] {
        if sources.is_empty()
            && let Some(source @ Value::Object(_)) = object.pointer(pointer)
        {
            sources.push((pointer.to_owned(), source));
        }
    }
    if sources.is_empty() {
        return Err(NoPlan::because(Reason::MissingFile, "it names no source"));
    }
    let mut plan = Plan { cluster: cluster(planner), ..Plan::default() };
    for (pointer, fields) in sources {
        match add_source(planner, pointer, fields, &mut plan) {
            Ok(()) => {}
            // Each source is rendered alone, so the others can still be checked.
            Err(NoPlan::NotChecked(cause)) => plan.unchecked.push(cause),
            Err(other) => return Err(other),
        }
    }
    let mut kept_replicas = Vec::new();
    if items(object, "/spec/syncPolicy/syncOptions")
        .contains(&"RespectIgnoreDifferences=true".into())
    {
        for entry in items(object, "/spec/ignoreDifferences") {
            let has = |list, item: &str| items(entry, list).contains(&item.into());
            if has("/jsonPointers", "/spec/replicas")
                || has("/jqPathExpressions", ".spec.replicas")
                || has("/managedFieldsManagers", "kube-controller-manager")
            {
                kept_replicas
                    .push((text(entry, "/kind").to_owned(), text(entry, "/name").to_owned()));
            }
        }
    }
    for job in &mut plan.jobs {
        job.inputs.kept_replicas.clone_from(&kept_replicas);
        job.namespace = some_text(object, "/spec/destination/namespace").map(str::to_owned);
    }
    Ok(plan)
}

/// The name of the destination, or `None` for the cluster that Argo CD itself runs in.
fn cluster(planner: &Planner<'_>) -> Option<String> {
    let destination = &planner.object["spec"]["destination"];
    let mut name = text(destination, "/name").to_owned();
    let mut server = text(destination, "/server").to_owned();
    // One cluster may be given by its name in one Application and by its address in another.
    for secret in super::generated::cluster_secrets(planner) {
        let (its_name, its_server) =
            (text(&secret, "/stringData/name"), text(&secret, "/stringData/server"));
        if (!name.is_empty() && name == its_name) || (!server.is_empty() && server == its_server) {
            (name, server) = (its_name.to_owned(), its_server.to_owned());
        }
    }
    let host = server.rsplit('@').next().unwrap_or_default().trim_start_matches("https://");
    let host = host.trim_end_matches('/');
    if name == "in-cluster" || host.starts_with("kubernetes.default") {
        return None;
    }
    [name.as_str(), host].into_iter().find(|known| !known.is_empty()).map(str::to_owned)
}

fn add_source(
    planner: &Planner<'_>,
    pointer: String,
    fields: &Value,
    plan: &mut Plan,
) -> Result<(), NoPlan> {
    let (files, url) = (planner.files, text(fields, "/repoURL"));
    if let Some(remote) = remote_chart(fields) {
        let root = planner.chart_source(&remote)?;
        let path = root.folder.clone();
        return helm::add(planner, &Source { fields: fields.clone(), pointer, root, path }, plan);
    }
    let path = text(fields, "/path");
    if path.is_empty() && fields.get("ref").is_some() {
        return Ok(());
    }
    let root = planner.git_source(url, revision(&fields["targetRevision"]), path)?;
    let path = planner.existing(&root, path, "path")?;
    let fields = with_overrides(planner, fields, &path, plan);
    let has = |block| fields.get(block).is_some_and(Value::is_object);
    if has("plugin") {
        plan.of_plugins.push(path);
        let name = some_text(&fields, "/plugin/name").map(|name| format!(" {name}"));
        let message = format!("it is rendered by the plugin{}", name.unwrap_or_default());
        return Err(NoPlan::because(Reason::Tool, message));
    }
    let add = if has("helm") {
        helm::add
    } else if has("kustomize") {
        kustomize::add
    } else if has("directory") {
        directory::add
    } else if kustomization_in(files, &path).is_some() {
        kustomize::add
    } else if files.is_file(&path.join(CHART_FILE)) {
        helm::add
    } else {
        directory::add
    };
    add(planner, &Source { fields, pointer, root, path }, plan)
}

fn remote_chart(fields: &Value) -> Option<Remote> {
    let url = text(fields, "/repoURL");
    let version = scalar(&fields["targetRevision"]);
    let (repository, name) = match some_text(fields, "/chart") {
        Some(name) => (url, name),
        None if url.starts_with("oci://") => url.rsplit_once('/')?,
        None => return None,
    };
    // Argo CD writes a registry without its scheme.
    let scheme = if repository.contains("://") { "" } else { "oci://" };
    let repository = format!("{scheme}{repository}");
    Some(Remote::Chart { repository, name: name.to_owned(), version, is_plain_http: false })
}

fn with_overrides(planner: &Planner<'_>, fields: &Value, folder: &Path, plan: &mut Plan) -> Value {
    let mut fields = fields.clone();
    let own = format!(".argocd-source-{}.yaml", planner.deployer.id.name().replace('/', ""));
    for path in [".argocd-source.yaml", &own].map(|name| folder.join(name)) {
        let Ok(file) = planner.files.open(&path, planner.names.of(&path)) else { continue };
        if let Some((_, located)) = file.documents().all.first() {
            json_patch::merge(&mut fields, &located.document().root().to_json());
        }
        plan.read.push(path);
    }
    fields
}
