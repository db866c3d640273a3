//! Which kinds are read, and where this server keeps them.

use futures::future::join_all;
use seaworthy_policies::Kind;
use serde::Deserialize;

use super::failure::Failure;
use super::session::Api;

/// By API group. A change here needs one in the role in docs/cluster.md.
const KNOWN_KINDS: &[(&str, &[&str])] = &[
    (
        "",
        &[
            "Pod",
            "Node",
            "Namespace",
            "ReplicationController",
            "LimitRange",
            "PersistentVolumeClaim",
        ],
    ),
    ("", &["Service", "ServiceAccount", "ConfigMap", "Secret"]),
    ("apps", &["Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"]),
    ("batch", &["Job", "CronJob"]),
    ("policy", &["PodDisruptionBudget"]),
    ("autoscaling", &["HorizontalPodAutoscaler"]),
    ("networking.k8s.io", &["Ingress"]),
    ("flowcontrol.apiserver.k8s.io", &["FlowSchema", "PriorityLevelConfiguration"]),
    ("argoproj.io", &["Rollout"]),
    ("keda.sh", &["ScaledObject"]),
    ("apps.openshift.io", &["DeploymentConfig"]),
];

/// A kind to look for.
pub(super) struct Wanted<'a> {
    pub(super) group: &'a str,
    pub(super) name: &'a str,
    pub(super) kind: Kind,
}

pub(super) fn known_kinds<'a>() -> impl Iterator<Item = Wanted<'a>> {
    KNOWN_KINDS.iter().flat_map(|(group, names)| {
        names.iter().map(|name| Wanted { group, name, kind: Kind::of(group, name) })
    })
}

/// A kind that the server has.
pub(super) struct Resource {
    pub(super) kind: Kind,
    pub(super) kind_name: String,
    pub(super) api_version: String,
    pub(super) plural: String,
    is_namespaced: bool,
}

impl Resource {
    pub(super) fn path(&self, namespace: Option<&str>) -> String {
        let scope =
            namespace.filter(|_| self.is_namespaced).map(|name| format!("/namespaces/{name}"));
        format!("{}{}/{}", root_of(&self.api_version), scope.unwrap_or_default(), self.plural)
    }
}

fn root_of(api_version: &str) -> String {
    format!("/{}/{api_version}", if api_version.contains('/') { "apis" } else { "api" })
}

#[derive(Deserialize)]
struct Groups {
    groups: Vec<Group>,
}

#[derive(Deserialize)]
struct Group {
    name: String,
    /// The preferred one first.
    versions: Vec<Version>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Version {
    group_version: String,
}

#[derive(Deserialize)]
struct Resources {
    resources: Vec<Served>,
}

#[derive(Deserialize)]
struct Served {
    name: String,
    kind: String,
    namespaced: bool,
}

/// What came of looking for one kind. A kind that is not installed gives nothing.
pub(super) enum Found<'a> {
    Served(Resource),
    Unknown(&'a Wanted<'a>, String),
}

/// Asks only about the groups that are wanted, so that a broken extension elsewhere does no harm.
pub(super) async fn find<'a>(
    api: &Api,
    wanted: &'a [Wanted<'a>],
) -> Result<Vec<Found<'a>>, Failure> {
    let mut groups = api.json::<Groups>("/apis").await?.groups;
    groups.push(Group {
        name: String::new(),
        versions: vec![Version { group_version: "v1".to_owned() }],
    });
    let searches = groups.iter().map(|group| find_in(api, group, wanted));
    Ok(join_all(searches)
        .await
        .into_iter()
        .collect::<Result<Vec<_>, _>>()?
        .into_iter()
        .flatten()
        .collect())
}

async fn find_in<'a>(
    api: &Api,
    group: &Group,
    wanted: &'a [Wanted<'a>],
) -> Result<Vec<Found<'a>>, Failure> {
    let mut missing: Vec<&Wanted> =
        wanted.iter().filter(|wanted| wanted.group == group.name).collect();
    let mut found = Vec::new();
    for Version { group_version } in &group.versions {
        if missing.is_empty() {
            break;
        }
        let served = match api.json::<Resources>(&root_of(group_version)).await {
            Ok(list) => list.resources,
            Err(failure) if failure.is_fatal() => return Err(failure),
            Err(failure) => {
                found.extend(
                    missing.drain(..).map(|wanted| Found::Unknown(wanted, failure.to_string())),
                );
                break;
            }
        };
        for served in served.into_iter().filter(|served| !served.name.contains('/')) {
            if let Some(at) = missing.iter().position(|wanted| wanted.name == served.kind) {
                found.push(Found::Served(Resource {
                    kind: missing.swap_remove(at).kind,
                    kind_name: served.kind,
                    api_version: group_version.clone(),
                    plural: served.name,
                    is_namespaced: served.namespaced,
                }));
            }
        }
    }
    Ok(found)
}
