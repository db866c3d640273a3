//! Holds `pods-unschedulable` and `simulate apply` to each other over random nodes and workloads.

use fastrand::Rng;
use seaworthy_policies::simulate::Event;

use crate::node_fit::{Input, UNSCHEDULABLE, sized_node};
use crate::support::{HOST, ZONE, term, workload};

const CASES: u64 = 300;
const OS: &str = "kubernetes.io/os";

struct Case {
    input: Input,
    /// Every node is healthy and states the resources that the pod requests, and the pod has no
    /// spread constraint. Only then does the rule know all that the scheduler knows.
    is_fully_known: bool,
}

struct Generator {
    rng: Rng,
    is_fully_known: bool,
}

impl Generator {
    fn case(seed: u64) -> Case {
        let mut generator = Self { rng: Rng::with_seed(seed), is_fully_known: true };
        let names = &["a1", "b1", "a2"][..generator.rng.usize(1..=3)];
        let mut documents: Vec<_> = names.iter().map(|name| generator.node(name)).collect();
        documents.extend(generator.limit_range());
        documents.push(generator.workload());
        Case { input: Input(documents), is_fully_known: generator.is_fully_known }
    }

    fn pick<T: ToString>(&mut self, choices: &[T]) -> String {
        choices[self.rng.usize(..choices.len())].to_string()
    }

    /// One of the choices, this many times in a hundred.
    fn maybe<T: ToString>(&mut self, percent: u8, choices: &[T]) -> Option<String> {
        (self.rng.u8(..100) < percent).then(|| self.pick(choices))
    }

    /// The same, for something that the rule overlooks on purpose.
    fn maybe_overlooked<T: ToString>(&mut self, percent: u8, choices: &[T]) -> Option<String> {
        let choice = self.maybe(percent, choices);
        self.is_fully_known &= choice.is_none();
        choice
    }

    fn node(&mut self, name: &str) -> String {
        let labels = [
            self.maybe(85, &[format!("{ZONE}: {}", &name[..1])]),
            self.maybe(40, &[format!("{HOST}: {name}")]),
            self.maybe(30, &[format!("{OS}: linux"), format!("{OS}: windows")]),
            self.maybe(50, &["disk: ssd", "disk: hdd"]),
        ];
        let effect = self.pick(&["NoSchedule", "NoExecute", "PreferNoSchedule"]);
        let temporary = ["node.kubernetes.io/memory-pressure", "ToBeDeletedByClusterAutoscaler"];
        let taints = [
            self.maybe(25, &[format!("{{key: team, value: data, effect: {effect}}}")]),
            self.maybe_overlooked(8, &temporary)
                .map(|key| format!("{{key: {key}, effect: NoSchedule}}")),
        ];
        let spec = [
            Some(format!("taints: [{}]", join(taints))),
            self.maybe_overlooked(8, &["unschedulable: true"]),
        ];
        let allocatable = [
            Some(self.pick(&["cpu: 1", "cpu: 2", "cpu: 4"])),
            Some(self.pick(&["memory: 2Gi", "memory: 16Gi"])),
            self.maybe(30, &["pods: 0", "pods: 2", "pods: 110", "pods: 110"]),
            self.maybe(30, &["example.com/gpu: 1"]),
        ];
        let status = [
            Some(format!("allocatable: {{{}}}", join(allocatable))),
            self.maybe_overlooked(8, &["conditions: [{type: Ready, status: Unknown}]"]),
        ];
        sized_node(name, &join(labels), &join(spec), &join(status))
    }

    fn limit_range(&mut self) -> Option<String> {
        let cpu = self.maybe(15, &["200m", "1500m"])?;
        Some(format!(
            "{{apiVersion: v1, kind: LimitRange, metadata: {{name: limits}}, \
             spec: {{limits: [{{type: Container, defaultRequest: {{cpu: {cpu}}}}}]}}}}"
        ))
    }

    fn workload(&mut self) -> String {
        let kind = self.pick(&["Deployment", "Deployment", "StatefulSet", "DaemonSet", "Job"]);
        let spec = match kind.as_str() {
            "Deployment" | "StatefulSet" => format!("replicas: {}", self.rng.u8(1..=3)),
            _ => String::new(),
        };
        let init_containers = [
            self.maybe(20, &["name: sidecar, restartPolicy: Always"]),
            self.maybe(20, &["name: setup"]),
        ];
        let init_containers = init_containers.map(|fields| Some(self.container(&fields?)));
        let selectors = ["disk: ssd".to_owned(), format!("{OS}: linux"), format!("{HOST}: a1")];
        let tolerations = [
            "operator: Exists",
            "key: team, value: data",
            "key: team, value: shop",
            "key: team, operator: Exists, effect: NoSchedule",
            "key: node.kubernetes.io/unschedulable, operator: Exists",
        ];
        let pod = [
            Some(format!("containers: [{}]", self.container("name: app"))),
            Some(format!("initContainers: [{}]", join(init_containers))),
            self.maybe(30, &selectors).map(|label| format!("nodeSelector: {{{label}}}")),
            self.maybe(40, &tolerations).map(|fields| format!("tolerations: [{{{fields}}}]")),
            self.node_affinity(),
            self.spread(),
        ];
        workload(&kind, "web", &spec, &join(pod))
    }

    fn container(&mut self, fields: &str) -> String {
        let amounts = [
            self.maybe(75, &["cpu: 100m", "cpu: 500m", "cpu: 1", "cpu: 3"]),
            self.maybe(50, &["memory: 128Mi", "memory: 1Gi", "memory: 4Gi"]),
            self.maybe(8, &["example.com/gpu: 1"]),
            self.maybe_overlooked(3, &["ephemeral-storage: 1Gi"]),
        ];
        let list = self.pick(&["requests", "limits"]);
        format!("{{{fields}, image: app, resources: {{{list}: {{{}}}}}}}", join(amounts))
    }

    fn node_affinity(&mut self) -> Option<String> {
        let terms = [
            "matchExpressions: [{key: disk, operator: NotIn, values: [hdd]}]".to_owned(),
            format!("matchExpressions: [{{key: {ZONE}, operator: In, values: [b]}}]"),
            format!("matchExpressions: [{{key: {HOST}, operator: NotIn, values: [a1]}}]"),
            format!("matchExpressions: [{{key: {OS}, operator: Exists}}]"),
            "matchFields: [{key: metadata.name, operator: In, values: [a1]}]".to_owned(),
        ];
        let terms = [Some(self.maybe(30, &terms)?), self.maybe(30, &terms)];
        let terms = join(terms.map(|term| Some(format!("{{{}}}", term?))));
        Some(format!(
            "affinity: {{nodeAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: \
             {{nodeSelectorTerms: [{terms}]}}}}}}"
        ))
    }

    fn spread(&mut self) -> Option<String> {
        let key = self.maybe_overlooked(30, &[ZONE, HOST])?;
        let fields = [
            Some("maxSkew: 1, whenUnsatisfiable: DoNotSchedule".to_owned()),
            self.maybe(90, &["minDomains: 2", "minDomains: 3"]),
            self.maybe(40, &["nodeTaintsPolicy: Honor"]),
            self.maybe(20, &["nodeAffinityPolicy: Ignore"]),
        ];
        Some(format!("topologySpreadConstraints: [{}]", term("web", &key, &join(fields))))
    }
}

fn join(entries: impl IntoIterator<Item = Option<String>>) -> String {
    entries.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

#[test]
fn pods_unschedulable_agrees_with_the_simulator() {
    let (mut fits_nowhere, mut too_few_domains, mut silent, mut converse) = (0, 0, 0, 0);
    for seed in 0..CASES {
        let Case { input, is_fully_known } = Generator::case(seed);
        let findings = input.lint(UNSCHEDULABLE);
        let report = input.play(Event::Apply);
        let placed: usize = report.after.nodes.iter().map(|node| node.pods.len()).sum();
        let context = format!("seed {seed}: {findings:?}\n{}", input.0.join("\n---\n"));

        match findings.first() {
            None => silent += 1,
            Some(finding) => {
                assert!(report.tried.iter().all(|tried| tried.pending > 0), "{context}");
                if finding.contains("minDomains") {
                    too_few_domains += 1;
                } else {
                    assert_eq!(placed, 0, "{context}");
                    fits_nowhere += 1;
                }
            }
        }
        // The cluster starts empty, so if even the first pod stays Pending it fits no empty node.
        if is_fully_known && placed == 0 && report.pending > 0 {
            assert_eq!(findings.len(), 1, "{context}");
            converse += 1;
        }
    }
    // An agreement that is reached because one side never happens would show nothing.
    let counts = format!("{fits_nowhere}, {too_few_domains}, {silent}, {converse} of {CASES}");
    println!("{counts}");
    assert!(fits_nowhere >= CASES / 4 && silent >= CASES / 4, "{counts}");
    assert!(too_few_domains >= CASES / 50 && converse >= CASES / 10, "{counts}");
}
