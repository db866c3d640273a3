//! The kinds that are watched. Secrets and ConfigMaps never are.

use anyhow::Result;

use k8s_openapi::api::apps::v1::ControllerRevision;
use kube::Client;
use kube::api::ApiResource;
use kube::error::DiscoveryError;
use seaworthy_policies::Kind;
use seaworthy_policies::config::WorkloadKind;
use seaworthy_policies::unstable::{KINDS, KindInfo};

#[derive(Clone)]
pub(super) struct WatchedKind {
    pub(super) group: String,
    pub(super) name: String,
    pub(super) kind: Kind,
    /// Where every cluster serves it. It is `None` for the kind of an extension, which must be
    /// discovered.
    built_in: Option<ApiResource>,
}

impl WatchedKind {
    /// The kinds that are watched whatever the config says.
    pub(super) fn standard() -> Vec<Self> {
        let known = KINDS.iter().filter(|info| info.watched).map(Self::known);
        known.chain([Self::controller_revisions()]).collect()
    }

    /// No rule reads these. They hold the earlier templates of StatefulSets and DaemonSets.
    fn controller_revisions() -> Self {
        let resource = ApiResource::erase::<ControllerRevision>(&());
        let (group, name) = (resource.group.clone(), resource.kind.clone());
        Self { group, name, kind: Kind::Other, built_in: Some(resource) }
    }

    /// A custom workload kind of the config, or `None` if the model knows that kind anyway.
    pub(super) fn configured(mapping: &WorkloadKind) -> Option<Self> {
        if Kind::of(&mapping.group, &mapping.kind) != Kind::Other {
            return None;
        }
        let (group, name) = (mapping.group.clone(), mapping.kind.clone());
        Some(Self { group, name, kind: Kind::CustomWorkload, built_in: None })
    }

    fn known(info: &KindInfo) -> Self {
        let built_in = info.built_in.then(|| ApiResource {
            group: info.group.to_owned(),
            version: info.version.to_owned(),
            api_version: info.api_version(),
            kind: info.name.to_owned(),
            plural: info.plural.to_owned(),
        });
        Self { group: info.group.to_owned(), name: info.name.to_owned(), kind: info.kind, built_in }
    }

    /// Names the watch in logs and metrics. A configured kind may share its name with another.
    pub(super) fn label(&self) -> String {
        match self.kind {
            Kind::CustomWorkload => format!("{}.{}", self.name, self.group),
            _ => self.name.clone(),
        }
    }

    /// Whether the cache is unfit for use while this kind is behind. Pods and ControllerRevisions
    /// only add evidence, and a broken extension must not switch off the checks of everything else.
    pub(super) fn is_essential(&self) -> bool {
        self.built_in.is_some() && !matches!(self.kind, Kind::Pod | Kind::Other)
    }

    /// Whether objects of this kind can record what a workload's pods used to be.
    pub(super) fn holds_revisions(&self) -> bool {
        matches!(
            self.kind,
            Kind::ReplicaSet | Kind::ReplicationController | Kind::Pod | Kind::Other
        )
    }

    /// Where the cluster serves this kind, if it does.
    pub(super) async fn locate(&self, client: &Client) -> Result<Option<ApiResource>> {
        if self.built_in.is_some() {
            return Ok(self.built_in.clone());
        }
        let group = match kube::discovery::group(client, &self.group).await {
            Err(kube::Error::Discovery(DiscoveryError::MissingApiGroup(_))) => return Ok(None),
            found => found?,
        };
        let mut resources = group.resources_by_stability().into_iter().map(|(it, _)| it);
        Ok(resources.find(|resource| resource.kind == self.name))
    }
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

    /// Another test holds these manifests to what the chart renders, so this one needs no Helm.
    #[test]
    fn the_charts_role_allows_exactly_the_watched_kinds() {
        let manifests =
            std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../deploy/seaworthy.yaml"))
                .unwrap();
        let documents = read_documents(&manifests).unwrap();
        let is_role = |root: &Node| root.get("kind").and_then(Node::as_str) == Some("ClusterRole");
        let role = documents.iter().map(|document| document.root()).find(is_role).unwrap();
        let mut allowed = BTreeSet::new();
        for rule in role.get("rules").unwrap().items() {
            // The other rules are about the installation's own objects, each by its name.
            if rule.get("resourceNames").is_some() {
                continue;
            }
            assert_eq!(strings(rule, "verbs"), ["list", "watch"]);
            for group in strings(rule, "apiGroups") {
                allowed
                    .extend(strings(rule, "resources").into_iter().map(|plural| (group, plural)));
            }
        }
        let watched = KINDS.iter().filter(|info| info.watched);
        let watched = watched.map(|info| (info.group, info.plural));
        assert_eq!(allowed, watched.chain([("apps", "controllerrevisions")]).collect());
        assert!(!allowed.contains(&("", "secrets")) && !allowed.contains(&("", "configmaps")));
    }
}
