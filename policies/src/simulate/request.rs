//! What to simulate, and why it may be refused.

use seaworthy_document::Document;
use serde_json::{Value, json};

use crate::model::{HOSTNAME, ZONE};
use crate::wording::nearest;
use crate::{Config, Object, ObjectId, Quantity};

// These are the most nodes and pods that Kubernetes supports in one cluster.
pub(super) const MOST_NODES: usize = 5_000;
pub(super) const MOST_PODS: usize = 150_000;
const MOST_CHOICES_SHOWN: usize = 30;

#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub enum Event {
    Apply,
    /// Names a node.
    Drain(String),
    /// Names a workload as `NAME`, `KIND/NAME` or `NAMESPACE/KIND/NAME`.
    Rollout(String),
    /// Names a zone.
    ZoneLoss(String),
    ScaleDown,
    /// Drains every node in turn, with this many spare nodes.
    Upgrade {
        surge: usize,
    },
}

impl Event {
    /// As the command line has them.
    pub(super) fn name_and_target(&self) -> (&'static str, Option<&String>) {
        match self {
            Self::Apply => ("apply", None),
            Self::Drain(node) => ("drain", Some(node)),
            Self::Rollout(workload) => ("rollout", Some(workload)),
            Self::ZoneLoss(zone) => ("zone-loss", Some(zone)),
            Self::ScaleDown => ("scale-down", None),
            Self::Upgrade { .. } => ("upgrade", None),
        }
    }
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    pub event: Event,
    /// Workloads whose pods crash-loop, named as for [`Event::Rollout`].
    pub unhealthy: Vec<String>,
    /// Where to look first for a workload whose name several namespaces use.
    pub namespace: Option<String>,
    /// Nodes to use in place of any among the objects.
    pub grid: Option<Grid>,
    /// Further labels and taints for each of the grid's nodes.
    pub(crate) node_labels: Vec<(String, String)>,
    pub(crate) node_taints: Vec<Value>,
    /// Whether every event will be played, and not only this one.
    pub(super) is_for_all_events: bool,
    /// The claims and StatefulSets whose volumes a remedy has made usable from every node.
    pub(super) replicated: Vec<ObjectId>,
}

impl Request {
    pub fn new(event: Event) -> Self {
        Self {
            event,
            unhealthy: Vec::new(),
            namespace: None,
            grid: None,
            node_labels: Vec::new(),
            node_taints: Vec::new(),
            is_for_all_events: false,
            replicated: Vec::new(),
        }
    }
}

/// Gives each of the grid's nodes this label.
pub fn add_node_label(request: &mut Request, key: &str, value: &str) {
    request.node_labels.push((key.to_owned(), value.to_owned()));
}

/// Gives each of the grid's nodes this taint.
pub fn add_node_taint(request: &mut Request, key: &str, value: &str, effect: &str) {
    request.node_taints.push(json!({"key": key, "value": value, "effect": effect}));
}

/// Equal nodes, named `node-a1`, `node-a2`, ... in `zone-a`, and so on.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Grid {
    pub zones: usize,
    pub nodes_per_zone: usize,
    /// What each node can allocate.
    pub cpu: Quantity,
    pub memory: Quantity,
    pub pods: u32,
}

impl Grid {
    /// Nodes of 4 cores, 16Gi and 110 pods.
    pub fn new(zones: usize, nodes_per_zone: usize) -> Self {
        let (cpu, memory) = (Quantity::from_units(4), Quantity::mebibytes(16 << 10));
        Self { zones, nodes_per_zone, cpu, memory, pods: 110 }
    }

    pub(super) fn nodes(&self, request: &Request, config: &Config) -> Result<Vec<Object>, Error> {
        let zones = ('a'..='z').take(self.zones);
        Error::check_limit(self.zones, 26, "zones")?;
        Error::check_limit(self.zones.saturating_mul(self.nodes_per_zone), MOST_NODES, "nodes")?;
        let places =
            zones.flat_map(|zone| (1..=self.nodes_per_zone).map(move |number| (zone, number)));
        let nodes = places.filter_map(|(zone, number)| {
            let name = format!("node-{zone}{number}");
            let mut labels =
                json!({HOSTNAME: name, ZONE: format!("zone-{zone}"), "kubernetes.io/arch": "amd64"});
            for (key, value) in &request.node_labels {
                labels[key] = json!(value);
            }
            let room = json!({
                "cpu": self.cpu.as_cpu(),
                "memory": self.memory.units().to_string(),
                "pods": self.pods,
                "ephemeral-storage": "100Gi",
            });
            let node = json!({
                "apiVersion": "v1",
                "kind": "Node",
                "metadata": {"name": name, "labels": labels},
                "spec": {"taints": request.node_taints},
                "status": {"allocatable": room},
            });
            Object::read(Document::from_json(&node).root(), config).object
        });
        Ok(nodes.collect())
    }
}

#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    pub done: u64,
    pub total: u64,
    /// Whether the outcome is already known, and changes are now being tried.
    pub is_seeking_remedy: bool,
}

#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("there are no nodes to place pods on")]
    NoNodes,
    #[error("the input has no workloads")]
    NoWorkloads,
    /// The name is empty if none was given.
    #[error("{}; {}", unknown(what, name), offer(name, choices))]
    Unknown { what: &'static str, name: String, choices: Vec<String> },
    #[error("{name:?} names several workloads; {}", offer("", choices))]
    Ambiguous { name: String, choices: Vec<String> },
    #[error("{count} {what} are more than the {most} that can be simulated")]
    TooLarge { what: &'static str, count: usize, most: usize },
}

impl Error {
    pub(super) fn check_limit(count: usize, most: usize, what: &'static str) -> Result<(), Self> {
        if count <= most { Ok(()) } else { Err(Self::TooLarge { what, count, most }) }
    }

    pub(super) fn unknown<T: Into<String>>(
        what: &'static str,
        name: &str,
        choices: impl Iterator<Item = T>,
    ) -> Self {
        let mut choices: Vec<String> = choices.map(Into::into).collect();
        choices.sort();
        choices.dedup();
        Self::Unknown { what, name: name.to_owned(), choices }
    }
}

fn unknown(what: &str, name: &str) -> String {
    if name.is_empty() { format!("name a {what}") } else { format!("there is no {what} {name:?}") }
}

fn offer(name: &str, choices: &[String]) -> String {
    if choices.is_empty() {
        return "the input has none".to_owned();
    }
    let (shown, rest) = choices.split_at(choices.len().min(MOST_CHOICES_SHOWN));
    let mut offer = format!("choose from {}", shown.join(", "));
    if !rest.is_empty() {
        offer.push_str(&format!(" and {} more", rest.len()));
        let guess = nearest(name, choices.iter().map(String::as_str));
        if let Some(guess) = guess {
            offer.push_str(&format!(" (the nearest is {guess})"));
        }
    }
    offer
}
