//! The scheduler's own numbers and words. Expected scores are worked out from its plugins' formulas.

mod refusals;
mod scores;
mod search;

use super::{Applicant, LabelIndex, Machine, NodeId, Occupancy, Scheduler, ShapeId, score};
use crate::Object;
use crate::behavior::resources::Defaults;
use crate::behavior::tests::{object, workload};
use crate::model::{Labels, Selector};

const HOST: &str = "kubernetes.io/hostname";
const ZONE: &str = "topology.kubernetes.io/zone";

/// 4 cores and 16Gi. `a1` is in zone `a`, and `x1` in none.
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

/// It requests zero unless `spec` has its own containers, which leaves every node a base score of 100.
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

/// Placed pods, and one more that waits.
struct Stage {
    scheduler: Scheduler,
    state: Occupancy,
    waiting: ShapeId,
}

impl Stage {
    /// `placed` gives each pod with its nodes, one for each replica. `web` pods are siblings.
    fn new(nodes: &[Object], placed: &[(Object, &[NodeId])], waiting: &Object) -> Self {
        let machines: Vec<_> = nodes.iter().map(|it| Machine::new(it.view().unwrap())).collect();
        let applicants = placed.iter().map(|(pod, _)| pod).chain([waiting]).map(|object| {
            let pod = &workload(object).spec.pod;
            let mut applicant = Applicant::new("default", pod, &Defaults::default());
            if object.label("app") == Some("web") {
                applicant.siblings = Selector::of(&pod.labels);
            }
            applicant
        });
        let applicants: Vec<_> = applicants.collect();
        let index = LabelIndex::new(applicants.iter().map(|pod| (pod.namespace, &pod.labels)));
        let scheduler = Scheduler::new(&machines, &applicants, &index, &|_| Labels::default());
        let mut state = Occupancy::new(&scheduler);
        for (shape, (_, nodes)) in placed.iter().enumerate() {
            nodes.iter().for_each(|node| state.bind(&scheduler, shape, *node));
        }
        Self { scheduler, state, waiting: placed.len() }
    }

    fn scores(&self) -> Vec<i64> {
        let all: Vec<_> = (0..self.state.nodes.len()).collect();
        score::score(&self.scheduler, &self.state, self.waiting, &all)
    }

    fn fitting(&self) -> Vec<NodeId> {
        let fits = |node: &NodeId| self.scheduler.fits(&self.state, self.waiting, *node);
        (0..self.state.nodes.len()).filter(fits).collect()
    }
}
