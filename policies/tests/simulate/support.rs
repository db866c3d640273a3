//! Builds small clusters from one-line YAML.

use std::sync::Arc;

use seaworthy_builders::yaml::flow;
use seaworthy_builders::{self as builders, With, parse};
use seaworthy_document::yaml::{read_documents, read_typed};
use seaworthy_policies::simulate::{Error, Event, Picture, Report, Request, simulate};
use seaworthy_policies::{Config, Context, Index, Object, View, Views};

pub(crate) const HOST: &str = "kubernetes.io/hostname";
pub(crate) const ZONE: &str = "topology.kubernetes.io/zone";

#[derive(Clone, Default)]
pub(crate) struct Cluster {
    documents: Vec<String>,
    config: Config,
    is_live: bool,
}

impl Cluster {
    /// Nodes of 4 cores and 16Gi. `a1` is in zone `a`.
    pub(crate) fn of(nodes: &[&str]) -> Self {
        nodes.iter().fold(Self::default(), |cluster, name| cluster.with(node(name, "", "")))
    }

    pub(crate) fn with(mut self, document: impl Into<String>) -> Self {
        self.documents.push(document.into());
        self
    }

    pub(crate) fn configured(self, yaml: &str) -> Self {
        Self { config: read_typed(yaml.as_bytes()).expect("a config"), ..self }
    }

    /// As with `--cluster`, an object that is not given is known not to exist.
    pub(crate) fn live(self) -> Self {
        Self { is_live: true, ..self }
    }

    pub(crate) fn try_request(&self, request: &Request) -> Result<Report, Error> {
        self.in_context(|context| simulate(context, request, &mut |_| ()))
    }

    pub(crate) fn in_context<T>(&self, act: impl FnOnce(Context<'_>) -> T) -> T {
        let documents = read_documents(self.documents.join("\n---\n").as_bytes()).expect("YAML");
        let objects = documents.iter().map(|document| {
            let reading = Object::read(document.root(), &self.config);
            assert_eq!(reading.problems, []);
            let mut object = reading.object.expect("a manifest");
            object.default_namespace("default");
            Arc::new(object)
        });
        let index: Index = objects.collect();
        let mut context = Context::new(&index, &self.config);
        context.views = Views::all(if self.is_live { View::Complete } else { View::Partial });
        act(context)
    }

    pub(crate) fn play(&self, event: Event) -> Report {
        self.try_request(&Request::new(event)).expect("a report")
    }

    pub(crate) fn drain(&self, node: &str) -> Report {
        self.play(Event::Drain(node.into()))
    }

    pub(crate) fn rollout(&self, name: &str) -> Report {
        self.play(Event::Rollout(name.into()))
    }
}

/// `labels` and `spec` are further entries of those maps. The name's first letter is the zone.
pub(crate) fn node(name: &str, labels: &str, spec: &str) -> String {
    let node = builders::node(name, &name[..1])
        .with("/metadata/labels", &format!("{{{ZONE}: {}, {labels}}}", &name[..1]))
        .with("/spec", &format!("{{{spec}}}"))
        .with("/status/allocatable/pods", "110");
    flow(&node)
}

/// `spec` and `pod` are further entries of its spec and of its pods' spec. The pods get a small
/// container unless `pod` has its own.
pub(crate) fn workload(kind: &str, name: &str, spec: &str, pod: &str) -> String {
    let mut workload = builders::workload(kind, name)
        .with("/spec/selector/matchLabels/app", name)
        .pod("spec", &format!("{{{}}}", pod_spec(pod)));
    for (field, value) in parse(&format!("{{{spec}}}")).as_object().expect("a map") {
        workload["spec"][field] = value.clone();
    }
    flow(&workload)
}

pub(crate) fn deployment(name: &str, replicas: u32, pod: &str) -> String {
    workload("Deployment", name, &format!("replicas: {replicas}"), pod)
}

pub(crate) fn pod(name: &str, node: &str, metadata: &str, spec: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Pod\nmetadata: {{name: {name}, {metadata}}}\nspec: {{nodeName: '{node}', {}}}",
        pod_spec(spec),
    )
}

fn pod_spec(pod: &str) -> String {
    if pod.contains("containers:") {
        pod.to_owned()
    } else {
        format!("{}, {pod}", requests("100m", "128Mi"))
    }
}

pub(crate) fn requests(cpu: &str, memory: &str) -> String {
    format!(
        "containers: [{{name: app, image: app, resources: {{requests: {{cpu: {cpu}, memory: {memory}}}}}}}]"
    )
}

pub(crate) fn budget(app: &str, spec: &str) -> String {
    flow(&builders::budget(app, spec))
}

pub(crate) fn term(app: &str, key: &str, rest: &str) -> String {
    format!("{{topologyKey: {key}, labelSelector: {{matchLabels: {{app: {app}}}}}, {rest}}}")
}

/// `kind` is `podAffinity` or `podAntiAffinity`.
pub(crate) fn required(kind: &str, term: &str) -> String {
    format!("affinity: {{{kind}: {{requiredDuringSchedulingIgnoredDuringExecution: [{term}]}}}}")
}

pub(crate) fn apart(app: &str) -> String {
    required("podAntiAffinity", &term(app, HOST, ""))
}

pub(crate) fn spread(app: &str, key: &str, rest: &str) -> String {
    let rest = format!("maxSkew: 1, whenUnsatisfiable: DoNotSchedule, {rest}");
    format!("topologySpreadConstraints: [{}]", term(app, key, &rest))
}

/// The outcome and the count of Pending pods, on which every run must agree.
#[track_caller]
pub(crate) fn result(report: &Report) -> String {
    assert_eq!(report.tried.len(), 1, "{:?}", report.tried);
    format!("{} {}", report.outcome, report.pending)
}

/// The outcome, and the counts of Pending and missing pods.
#[track_caller]
pub(crate) fn full_result(report: &Report) -> String {
    format!("{} {}", result(report), report.missing)
}

/// An object in the default namespace, with further top-level `fields`.
pub(crate) fn object(api_version: &str, kind: &str, name: &str, fields: &str) -> String {
    format!("{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: {name}}}, {fields}}}")
}

pub(crate) fn quota(hard: &str) -> String {
    object("v1", "ResourceQuota", "team", &format!("spec: {{hard: {{{hard}}}}}"))
}

/// How many pods of a workload each node holds.
pub(crate) fn counts(picture: &Picture, workload: &str) -> Vec<usize> {
    picture
        .nodes
        .iter()
        .map(|node| node.pods.iter().filter(|pod| pod.workload == workload).count())
        .collect()
}

/// The stuck steps, with their details.
pub(crate) fn trouble(report: &Report) -> String {
    let stuck = report.steps.iter().filter(|step| step.stuck);
    stuck
        .flat_map(|step| [&step.message].into_iter().chain(&step.details))
        .cloned()
        .collect::<Vec<_>>()
        .join("\n")
}

#[track_caller]
pub(crate) fn assert_says(text: &str, expected: &str) {
    assert!(text.contains(expected), "{expected:?} is not in:\n{text}");
}
