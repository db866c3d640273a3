//! The subject as it was at an earlier revision of the files.

use seaworthy_document::Document;
use serde_json::json;

use super::Scope;
use crate::host::Earlier;
use crate::{Context, Kind};

pub(crate) const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

impl<'a> Scope<'a> {
    /// Its subject is the earlier object, among the objects of that revision.
    pub(crate) fn earlier(&self) -> Option<Self> {
        let Earlier { object, index, config, host } = self.context.host?.earlier(self.subject)?;
        let context = Context { index, config, host, memo: None, ..self.context };
        (!object.has_problems).then(|| Self::new(context, object, None))
    }

    /// This scope, as if the cluster held what `kubectl apply` made of the earlier object. `None` if
    /// that had another name, since an apply then creates an object and updates none.
    pub(crate) fn over_earlier(&self) -> Option<Self> {
        let earlier = self.earlier().filter(|it| it.subject.id() == self.subject.id())?;
        let mut stored = earlier.document()?.to_json();
        if self.document()?.to_json() == stored {
            return None;
        }
        let applied = stored.to_string();
        let annotations = stored.get_mut("metadata")?.as_object_mut()?.entry("annotations");
        let annotations = annotations.or_insert(json!({}));
        if !annotations.is_object() {
            *annotations = json!({});
        }
        annotations[LAST_APPLIED] = applied.into();
        if self.subject.kind == Kind::PersistentVolumeClaim {
            let capacity = stored.pointer("/spec/resources/requests");
            stored["status"] = json!({"phase": "Bound", "capacity": capacity});
        }
        Some(Self {
            stored_document: Some(Document::from_json(&stored)).into(),
            is_over_earlier: true,
            ..Self::new(self.context, self.subject, None)
        })
    }
}
