//! Labels, and the few annotations that the model keeps.

use std::sync::Arc;

use super::pod::UNHEALTHY_ALIAS;
use super::pool::Pool;
use super::{CompactString, Field};

/// The API server gives each Namespace this label, with its name.
pub(crate) const NAMESPACE_NAME: &str = "kubernetes.io/metadata.name";

pub(super) type Label = (CompactString, CompactString);

/// String pairs, sorted by key.
#[derive(Clone, Debug, Default, Eq, Hash, PartialEq)]
pub(crate) struct Labels(Box<[Arc<Label>]>);

/// Other annotations are dropped, since no rule reads them and they can be large.
const ANNOTATION_PREFIXES: [&str; 5] = [
    "seaworthy/",
    "cluster-autoscaler.kubernetes.io/",
    "karpenter.sh/do-not-",
    "kubernetes.io/config.mirror",
    UNHEALTHY_ALIAS,
];

pub const HELM_HOOK: &str = "helm.sh/hook";
pub const ARGO_CD_HOOK: &str = "argocd.argoproj.io/hook";
/// These are kept too. Helm and Argo CD read them, so it is for those to refuse an odd value.
const HOOK_PREFIXES: [&str; 2] = [HELM_HOOK, ARGO_CD_HOOK];

impl Labels {
    pub(crate) fn read(field: Field<'_>) -> Self {
        field.entries().map(|(key, value)| (key, value.string())).collect()
    }

    pub(crate) fn read_annotations(field: Field<'_>) -> Self {
        let kept = field.entries().filter_map(|(key, value)| {
            let has_prefix = |prefix: &&str| key.starts_with(prefix);
            if HOOK_PREFIXES.iter().any(has_prefix) {
                return Some((key, value.lenient().string()));
            }
            ANNOTATION_PREFIXES.iter().any(has_prefix).then(|| (key, value.string()))
        });
        kept.collect()
    }

    pub(crate) fn get(&self, key: &str) -> Option<&str> {
        let at = self.0.binary_search_by(|label| label.0.as_str().cmp(key)).ok()?;
        Some(&self.0[at].1)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &str)> + Clone {
        self.0.iter().map(|label| (label.0.as_str(), label.1.as_str()))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn share(&mut self, pool: &mut Pool<Label>) {
        for label in &mut self.0 {
            pool.share(label);
        }
    }
}

/// If two pairs have the same key, the first is kept.
impl<K: Into<CompactString>, V: Into<CompactString>> FromIterator<(K, V)> for Labels {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let mut pairs: Vec<Arc<Label>> =
            pairs.into_iter().map(|(key, value)| Arc::new((key.into(), value.into()))).collect();
        pairs.sort_by(|left, right| left.0.cmp(&right.0));
        pairs.dedup_by(|later, earlier| later.0 == earlier.0);
        Self(pairs.into())
    }
}
