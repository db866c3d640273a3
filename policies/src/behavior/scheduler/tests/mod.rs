//! The scheduler's own numbers and words. Expected scores are worked out from its plugins'
//! formulas.

mod fit_errors;
mod scores;
mod search;

use super::{LabelIndex, NodeId, PodInfo, PodInfoId, Scheduler, Snapshot, score};
use crate::behavior::node_fit::NodeInfo;
use crate::behavior::resources::Defaults;
use crate::behavior::tests::{object, workload};
use crate::model::{Labels, Object, Selector};

const HOST: &str = "kubernetes.io/hostname";
const ZONE: &str = "topology.kubernetes.io/zone";

/// A node with 4 cores and 16Gi. The first letter of its name is its zone, except that `x` is none.
fn node(name: &str, fields: &str) -> Object {
    let zone =
        if name.starts_with('x') { String::new() } else { format!("{ZONE}: {}", &name[..1]) };
    let metadata = format!("metadata: {{name: {name}, labels: {{{zone}}}}}");
    let status = "status: {allocatable: {cpu: 4, memory: 16Gi}}";
    object("v1", "Node", &format!("{metadata}, {status}, {fields}"))
}

fn nodes(names: &[&str]) -> Vec<Object> {
    names.iter().map(|name| node(name, "")).collect()
}

/// Unless `spec` has its own containers the pod requests zero, so every node starts with 100
/// points.
fn pod(app: &str, spec: &str) -> Object {
    let metadata = format!("metadata: {{name: {app}, labels: {{app: {app}}}}}");
    object("v1", "Pod", &format!("{metadata}, spec: {{{}, {spec}}}", requests("cpu: 0, memory: 0")))
}

fn requests(amounts: &str) -> String {
    format!("containers: [{{name: app, resources: {{requests: {{{amounts}}}}}}}]")
}

fn term(app: &str, key: &str) -> String {
    format!("topologyKey: {key}, labelSelector: {{matchLabels: {{app: {app}}}}}")
}

fn spread(key: &str, when: &str, rest: &str) -> String {
    format!(
        "topologySpreadConstraints: [{{{}, whenUnsatisfiable: {when}, {rest}}}]",
        term("web", key)
    )
}

/// Placed pods, and one more that waits to be scheduled.
struct Fixture<'a> {
    scheduler: Scheduler<'a>,
    snapshot: Snapshot,
    waiting: PodInfoId,
}

impl Fixture<'static> {
    /// `placed` gives each pod with its nodes, one for each replica. Pods labelled `app: web` get
    /// the default spread, as if a ReplicaSet owned them.
    fn new(nodes: &[Object], placed: &[(Object, &[NodeId])], waiting: &Object) -> Self {
        // The scheduler borrows its objects. Leaking copies lets a test pass temporary values.
        let leak = |object: &Object| &*Box::leak(Box::new(object.clone()));
        let nodes =
            nodes.iter().map(|node| NodeInfo::new(leak(node).downcast().unwrap())).collect();
        let mut pods = Vec::new();
        for object in placed.iter().map(|(pod, _)| pod).chain([waiting]) {
            let pod = &workload(leak(object)).spec.pod;
            let mut info = PodInfo::new("default", pod, &Defaults::default());
            if object.label("app") == Some("web") {
                info.default_selector = Selector::of(&pod.labels);
            }
            pods.push(info);
        }
        let index = LabelIndex::new(pods.iter().map(|pod| (pod.namespace, &pod.labels)));
        let scheduler = Scheduler::new(nodes, &pods, &index, &|_| Labels::default());
        let mut snapshot = Snapshot::new(&scheduler);
        for (pod, (_, nodes)) in placed.iter().enumerate() {
            for node in *nodes {
                snapshot.add_pod(&scheduler, pod, *node);
            }
        }
        Self { scheduler, snapshot, waiting: placed.len() }
    }

    fn scores(&self) -> Vec<i64> {
        let all: Vec<_> = (0..self.snapshot.nodes.len()).collect();
        score::prioritize_nodes(&self.scheduler, &self.snapshot, self.waiting, &all)
    }

    fn fitting(&self) -> Vec<NodeId> {
        let fits =
            |node: &NodeId| self.scheduler.fits(&self.snapshot, self.waiting, &|_| None, *node);
        (0..self.snapshot.nodes.len()).filter(fits).collect()
    }
}
