//! Which kinds are read, and where this server keeps them.

use futures::future::join_all;
use seaworthy_policies::Kind;
use seaworthy_policies::unstable::KINDS;
use serde::Deserialize;

use super::error::ApiError;
use super::session::Api;

/// A kind to look for.
pub(super) struct WantedKind<'a> {
    pub(super) group: &'a str,
    pub(super) name: &'a str,
    pub(super) kind: Kind,
}

pub(super) fn known_kinds<'a>() -> impl Iterator<Item = WantedKind<'a>> {
    KINDS.iter().map(|info| WantedKind { group: info.group, name: info.name, kind: info.kind })
}

/// A kind that the server has.
pub(super) struct ServedKind {
    pub(super) kind: Kind,
    pub(super) kind_name: String,
    pub(super) api_version: String,
    pub(super) plural: String,
    is_namespaced: bool,
}

impl ServedKind {
    fn new(kind: Kind, api_version: &str, served: ApiResource) -> Self {
        let ApiResource { name: plural, kind: kind_name, namespaced: is_namespaced } = served;
        Self { kind, kind_name, api_version: api_version.to_owned(), plural, is_namespaced }
    }

    pub(super) fn path(&self, namespace: Option<&str>) -> String {
        let (root, plural) = (root_of(&self.api_version), &self.plural);
        match namespace {
            Some(name) if self.is_namespaced => format!("{root}/namespaces/{name}/{plural}"),
            _ => format!("{root}/{plural}"),
        }
    }
}

fn root_of(api_version: &str) -> String {
    format!("/{}/{api_version}", if api_version.contains('/') { "apis" } else { "api" })
}

#[derive(Deserialize)]
struct ApiGroupList {
    groups: Vec<ApiGroup>,
}

#[derive(Deserialize)]
struct ApiGroup {
    name: String,
    /// The preferred one first.
    versions: Vec<GroupVersion>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct GroupVersion {
    group_version: String,
}

#[derive(Deserialize)]
struct ApiResourceList {
    resources: Vec<ApiResource>,
}

#[derive(Deserialize)]
struct ApiResource {
    name: String,
    kind: String,
    namespaced: bool,
}

/// The result of looking for one kind. A kind that is not installed has no result.
pub(super) enum Discovered<'a> {
    Served(ServedKind),
    /// Its API group could not be read, for the reason given.
    Unknown(&'a WantedKind<'a>, String),
}

/// Asks only about the groups that are wanted, so that a broken extension elsewhere does no harm.
pub(super) async fn find<'a>(
    api: &Api,
    wanted: &'a [WantedKind<'a>],
) -> Result<Vec<Discovered<'a>>, ApiError> {
    let mut groups = api.json::<ApiGroupList>("/apis").await?.groups;
    groups.push(ApiGroup {
        name: String::new(),
        versions: vec![GroupVersion { group_version: "v1".to_owned() }],
    });
    let searches = groups.iter().map(|group| find_in(api, group, wanted));
    let mut found = Vec::new();
    for in_group in join_all(searches).await {
        found.extend(in_group?);
    }
    Ok(found)
}

/// Looks for a kind in one version of its group.
pub(super) async fn find_at(
    api: &Api,
    api_version: &str,
    wanted: &WantedKind<'_>,
) -> Result<Option<ServedKind>, ApiError> {
    let served = match api.json::<ApiResourceList>(&root_of(api_version)).await {
        Err(ApiError::Status { code: 404, .. }) => return Ok(None),
        list => list?.resources,
    };
    let found = served.into_iter().find(|it| it.kind == wanted.name && !it.name.contains('/'));
    Ok(found.map(|served| ServedKind::new(wanted.kind, api_version, served)))
}

async fn find_in<'a>(
    api: &Api,
    group: &ApiGroup,
    wanted: &'a [WantedKind<'a>],
) -> Result<Vec<Discovered<'a>>, ApiError> {
    let mut missing: Vec<&WantedKind> =
        wanted.iter().filter(|wanted| wanted.group == group.name).collect();
    let mut found = Vec::new();
    for GroupVersion { group_version } in &group.versions {
        if missing.is_empty() {
            break;
        }
        let served = match api.json::<ApiResourceList>(&root_of(group_version)).await {
            Ok(list) => list.resources,
            Err(error) if error.is_fatal() => return Err(error),
            Err(error) => {
                found.extend(
                    missing.drain(..).map(|wanted| Discovered::Unknown(wanted, error.to_string())),
                );
                break;
            }
        };
        for served in served.into_iter().filter(|served| !served.name.contains('/')) {
            if let Some(at) = missing.iter().position(|wanted| wanted.name == served.kind) {
                let kind = missing.swap_remove(at).kind;
                found.push(Discovered::Served(ServedKind::new(kind, group_version, served)));
            }
        }
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use seaworthy_document::Node;
    use seaworthy_document::yaml::read_documents;

    use super::*;

    fn strings<'a>(rule: Node<'a>, key: &str) -> Vec<&'a str> {
        rule.get(key).into_iter().flat_map(Node::items).filter_map(Node::as_str).collect()
    }

    #[test]
    fn the_role_in_the_manual_lists_every_kind_but_secrets() {
        let manual =
            std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/cluster.md"))
                .unwrap();
        let block = manual.split("```yaml").nth(1).unwrap().split("```").next().unwrap();
        let role = read_documents(block.as_bytes()).unwrap().remove(0);
        let mut allowed = BTreeSet::new();
        for rule in role.root().get("rules").unwrap().items() {
            for group in strings(rule, "apiGroups") {
                assert_eq!(strings(rule, "verbs"), ["list"]);
                allowed
                    .extend(strings(rule, "resources").into_iter().map(|plural| (group, plural)));
            }
        }
        let read = KINDS.iter().filter(|info| info.kind != Kind::Secret);
        // Triage also lists a pod's events, which are not part of the model.
        let mut needed = Vec::from_iter(read.map(|info| (info.group, info.plural)));
        needed.push(("", "events"));
        // These have immutable fields, and are read only for a file that would replace one.
        needed.extend([
            ("discovery.k8s.io", "endpointslices"),
            ("networking.k8s.io", "ingressclasses"),
            ("rbac.authorization.k8s.io", "clusterrolebindings"),
            ("rbac.authorization.k8s.io", "rolebindings"),
        ]);
        assert_eq!(allowed, needed.into_iter().collect());
    }
}
