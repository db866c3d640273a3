//! Everything that could be read of a cluster, and an account of what could not.

use std::fmt;

use anyhow::ensure;
use seaworthy_policies::{Kind, KubeVersion, Object, View, Views};

pub(crate) struct Snapshot {
    /// Sorted by namespace, kind and name.
    pub(crate) objects: Vec<Object>,
    /// Kinds that could not be read. Every other kind that was asked for is complete.
    pub(crate) hidden: Vec<HiddenKind>,
    /// Failures other than a refusal by RBAC, and objects that the model could not read.
    pub(crate) errors: Vec<String>,
    pub(crate) notices: Vec<String>,
    pub(crate) version: KubeVersion,
    /// Where `kubectl apply` would put an object that names no namespace.
    pub(crate) default_namespace: String,
    /// The one namespace that was read, if not all were.
    pub(crate) namespace: Option<String>,
    /// Whether the caller chose `default_namespace`, and not the kubeconfig.
    pub(super) is_namespace_named: bool,
}

impl Snapshot {
    pub(crate) fn views(&self) -> Views {
        let mut views = Views::all(View::Complete);
        views.set(Kind::Other, View::Partial);
        for hidden in &self.hidden {
            views.set(hidden.kind, View::Absent);
        }
        views
    }

    /// Fails when the namespace that was asked for does not exist, so that a typo in its name does
    /// not look like a clean result.
    pub(crate) fn require_namespace(&self) -> anyhow::Result<()> {
        let name = &self.default_namespace;
        let is_it =
            |object: &Object| object.kind() == Kind::Namespace && object.id().name() == name;
        let may_exist =
            self.views().of(Kind::Namespace) == View::Absent || self.objects.iter().any(is_it);
        ensure!(may_exist || !self.is_namespace_named, "the cluster has no namespace {name:?}");
        Ok(())
    }
}

/// A kind that could not be listed, usually because RBAC forbids it.
pub(crate) struct HiddenKind {
    pub(crate) kind: Kind,
    pub(crate) resource: String,
    pub(super) reason: String,
}

impl fmt::Display for HiddenKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "cannot list {}: {}", self.resource, self.reason)
    }
}
