//! A live cluster, as the ground that files are laid over.

use std::sync::Arc;

use seaworthy_policies::{Config, Index, KubeVersion, Object, View, Views};

use super::{Args, Remarks, Request};
use crate::cluster;
use crate::report::Remark;

#[derive(Debug)]
pub(super) struct Live {
    pub(super) objects: Vec<Arc<Object>>,
    pub(super) version: KubeVersion,
    pub(super) default_namespace: String,
    /// The one namespace that was read, if not all were.
    namespace: Option<String>,
    views: Views,
    /// The views for files that reach beyond that namespace.
    partial_views: Views,
}

impl Live {
    pub(super) fn read(
        args: &Args,
        request: &Request<'_>,
        config: &Config,
        remarks: &mut Remarks,
    ) -> anyhow::Result<Self> {
        let namespace = args.namespace.as_deref().filter(|_| !request.whole_cluster);
        let snapshot =
            cluster::read(&args.cluster.connection().unwrap_or_default(), namespace, config)?;
        if request.paths.is_empty() {
            snapshot.require_namespace()?;
        }
        if let Some(only) = snapshot.namespace.as_ref().filter(|_| request.whole_cluster) {
            anyhow::bail!(
                "this needs the pods of every namespace, and the user may list only {only}"
            );
        }
        let views = snapshot.views();
        let mut partial_views = Views::all(View::Partial);
        for hidden in &snapshot.hidden {
            partial_views.set(hidden.kind, View::Absent);
        }
        let refusals = snapshot.hidden.iter().map(ToString::to_string);
        let refusals = refusals.filter(|refusal| !snapshot.errors.contains(refusal));
        remarks.notices.extend(refusals.chain(snapshot.notices).map(Remark::general));
        remarks.errors.extend(snapshot.errors.into_iter().map(Remark::general));
        Ok(Self {
            objects: snapshot.objects.into_iter().map(Arc::new).collect(),
            version: snapshot.version,
            default_namespace: snapshot.default_namespace,
            namespace: snapshot.namespace,
            views,
            partial_views,
        })
    }

    pub(super) fn views(&self, index: &Index) -> Views {
        let was_read = |only: &String| {
            index.objects().all(|object| ["", only].contains(&object.id().namespace()))
        };
        if self.namespace.as_ref().is_none_or(was_read) { self.views } else { self.partial_views }
    }
}
