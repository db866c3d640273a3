//! Finds the pods that a selector matches without trying every pod.

use foldhash::HashMap;

use super::PodInfoId;
use crate::model::{Labels, Operator, Selector};

#[derive(Default)]
pub(crate) struct LabelIndex<'a> {
    pods: Vec<(&'a str, &'a Labels)>,
    by_label: HashMap<(&'a str, &'a str), Vec<PodInfoId>>,
    by_namespace: HashMap<&'a str, Vec<PodInfoId>>,
}

impl<'a> LabelIndex<'a> {
    /// Takes each pod's namespace and labels.
    pub(crate) fn new(pods: impl Iterator<Item = (&'a str, &'a Labels)>) -> Self {
        let mut index = Self { pods: pods.collect(), ..Self::default() };
        for (id, (namespace, labels)) in index.pods.iter().enumerate() {
            index.by_namespace.entry(namespace).or_default().push(id);
            for label in labels.iter() {
                index.by_label.entry(label).or_default().push(id);
            }
        }
        index
    }

    pub(crate) fn namespaces(&self) -> impl Iterator<Item = &'a str> {
        self.by_namespace.keys().copied()
    }

    /// The matching pods of one namespace, in order.
    pub(crate) fn select(&self, namespace: &str, selector: &Selector) -> Vec<PodInfoId> {
        // Every match is among the namespace's pods, and among those with a value of each `In`
        // requirement. Only the shortest of those lists needs to be searched.
        let lists = selector.0.iter().filter(|term| term.operator == Operator::In).map(|term| {
            let labels = term.values.iter().map(|value| (term.key.as_str(), value.as_str()));
            labels.filter_map(|label| self.by_label.get(&label)).collect::<Vec<_>>()
        });
        let shortest = lists
            .chain([self.by_namespace.get(namespace).into_iter().collect()])
            .min_by_key(|lists| lists.iter().map(|list| list.len()).sum::<usize>());
        let mut found: Vec<_> = shortest.into_iter().flatten().flatten().copied().collect();
        found.retain(|id| self.pods[*id].0 == namespace && selector.matches(self.pods[*id].1));
        found.sort_unstable();
        found.dedup();
        found
    }
}
