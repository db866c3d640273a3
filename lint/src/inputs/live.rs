//! A live cluster's objects, which files then add to or replace.

use std::sync::Arc;

use seaworthy_policies::{Index, Kind, KubeVersion, Object, View, Views};

use crate::cluster::{self, Connection, Stored};
use crate::options::Options;
use crate::report::Remark;
use crate::settings::Configs;

#[derive(Debug)]
pub(super) struct Live {
    pub(super) objects: Vec<Arc<Object>>,
    pub(super) version: KubeVersion,
    pub(super) default_namespace: String,
    pub(super) errors: Vec<Remark>,
    pub(super) notices: Vec<Remark>,
    pub(super) stored: Stored,
    /// The one namespace that was read, if not all were.
    namespace: Option<String>,
    views: Views,
    /// The views for files that reach beyond that namespace.
    partial_views: Views,
}

impl Live {
    pub(super) fn read(
        connection: &Connection,
        options: &Options,
        configs: &Configs,
    ) -> anyhow::Result<Self> {
        let namespace = if options.whole_cluster { None } else { options.namespace.as_deref() };
        // The cluster is read once, with the custom kinds of every named path's config.
        let mut config = configs.first().config.clone();
        for kind in configs.of_named().iter().flat_map(|settings| &settings.config.workloads) {
            if !config.workloads.iter().any(|it| it.group == kind.group && it.kind == kind.kind) {
                config.workloads.push(kind.clone());
            }
        }
        let (snapshot, stored) = cluster::read(connection, namespace, &config)?;
        if options.paths.is_empty() {
            snapshot.require_namespace()?;
        }
        if options.whole_cluster
            && let Some(only) = &snapshot.namespace
        {
            anyhow::bail!(
                "this needs the pods of every namespace, and the user may list only {only}"
            );
        }
        let views = snapshot.views();
        let mut partial_views = Views::all(View::Partial);
        let mut notices = Vec::new();
        for hidden in &snapshot.hidden {
            partial_views.set(hidden.kind, View::Absent);
            let message = hidden.to_string();
            if !snapshot.errors.contains(&message) {
                notices.push(Remark::general(message));
            }
        }
        notices.extend(snapshot.notices.into_iter().map(Remark::general));
        Ok(Self {
            objects: snapshot.objects.into_iter().map(Arc::new).collect(),
            version: snapshot.version,
            default_namespace: snapshot.default_namespace,
            errors: snapshot.errors.into_iter().map(Remark::general).collect(),
            notices,
            stored,
            namespace: snapshot.namespace,
            views,
            partial_views,
        })
    }

    /// Whether the cluster may have an object of this identity. Its lists often tell that it does not.
    pub(super) fn may_have(&self, object: &Object) -> bool {
        let (id, kind) = (object.id(), object.kind());
        let was_read =
            self.namespace.as_ref().is_none_or(|only| ["", only].contains(&id.namespace()));
        match self.views.of(kind) {
            // A notice has said that this kind is hidden.
            View::Absent => false,
            View::Complete if was_read && kind != Kind::CustomResourceDefinition => {
                let wanted = (id.namespace(), id.kind(), id.name());
                let order = |it: &Arc<Object>| {
                    (it.id().namespace(), it.id().kind(), it.id().name()).cmp(&wanted)
                };
                self.objects.binary_search_by(order).is_ok()
            }
            _ => true,
        }
    }

    pub(super) fn views(&self, index: &Index) -> Views {
        let Some(only) = &self.namespace else { return self.views };
        let was_read = index.objects().all(|object| ["", only].contains(&object.id().namespace()));
        if was_read { self.views } else { self.partial_views }
    }
}
