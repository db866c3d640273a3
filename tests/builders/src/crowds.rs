//! Namespaces in which many objects select one another, for tests and benchmarks of growth.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::{With, budget, deployment, object};

/// One way to crowd a namespace.
#[derive(Clone, Copy, Debug)]
pub struct Crowd {
    pub name: &'static str,
    /// How many `pdb-overlap` findings the linter reports, at any size.
    pub overlaps: usize,
    /// The file of each object with this number, and the object.
    member: fn(usize) -> [(String, Value); 2],
}

impl Crowd {
    /// This many workloads, each with one other object.
    pub fn objects(&self, size: usize) -> impl Iterator<Item = (String, Value)> + use<> {
        (0..size).flat_map(self.member).map(|(path, object)| (path, object.in_namespace("shop")))
    }
}

pub const CROWDS: &[Crowd] = &[
    Crowd {
        name: "budgets with `{}`",
        overlaps: 1,
        member: |n| in_one_file([app(n, 3), budget_on(n, json!({}))]),
    },
    Crowd {
        name: "budgets with `NotIn`, each of another unused value",
        overlaps: 1,
        member: |n| in_one_file([app(n, 3), budget_on(n, all_but(&format!("other-{n:05}")))]),
    },
    Crowd {
        name: "budgets with `NotIn`, each of one workload",
        overlaps: 1,
        member: |n| in_one_file([app(n, 3), budget_on(n, all_but(&format!("app-{n:05}")))]),
    },
    Crowd {
        name: "a folder each, own names, one shared label",
        overlaps: 1,
        member: |n| in_own_folder(n, [app(n, 3), budget_on(n, json!({"matchLabels": team()}))]),
    },
    Crowd {
        name: "`web` in each folder, with a budget of its own name",
        overlaps: 0,
        member: |n| {
            let selector = json!({"matchLabels": {"app": "web"}});
            in_own_folder(n, [deployment("web", 3), budget_on(n, selector)])
        },
    },
    Crowd {
        name: "budgets with `{}` in side folders, which never meet",
        overlaps: 0,
        member: |n| {
            let budget = (format!("sites/site-{n:05}/budget.yaml"), budget_on(n, json!({})));
            [(format!("apps/app-{n:05}/app.yaml"), app(n, 3)), budget]
        },
    },
    Crowd {
        name: "spread constraints on one shared label",
        overlaps: 0,
        member: |n| {
            let spread = json!([{
                "maxSkew": 1,
                "topologyKey": "topology.kubernetes.io/zone",
                "whenUnsatisfiable": "ScheduleAnyway",
                "labelSelector": {"matchLabels": team()},
            }]);
            let spread = app(n, 3).set("/spec/template/spec/topologySpreadConstraints", spread);
            in_one_file([spread, budget(&format!("app-{n:05}"), "maxUnavailable: 1")])
        },
    },
    Crowd {
        name: "Services on one shared label",
        overlaps: 0,
        member: |n| {
            let port = json!({"port": 80, "targetPort": format!("http-{n:05}")});
            let spec = json!({"selector": team(), "ports": [port]});
            let service = object("v1", "Service", &format!("service-{n:05}")).set("/spec", spec);
            in_one_file([app(n, 1), service])
        },
    },
];

fn team() -> Value {
    json!({"team": "shop"})
}

fn app(number: usize, replicas: u32) -> Value {
    let workload = deployment(&format!("app-{number:05}"), replicas);
    workload.set("/spec/template/metadata/labels/team", json!("shop"))
}

fn budget_on(number: usize, selector: Value) -> Value {
    let spec = json!({"maxUnavailable": 1, "selector": selector});
    object("policy/v1", "PodDisruptionBudget", &format!("budget-{number:05}")).set("/spec", spec)
}

fn all_but(app: &str) -> Value {
    json!({"matchExpressions": [{"key": "app", "operator": "NotIn", "values": [app]}]})
}

fn in_one_file(objects: [Value; 2]) -> [(String, Value); 2] {
    objects.map(|object| ("all.yaml".to_owned(), object))
}

fn in_own_folder(number: usize, objects: [Value; 2]) -> [(String, Value); 2] {
    objects.map(|object| (format!("team-{number:05}/all.yaml"), object))
}

/// The text of each file that holds these objects.
pub fn files(objects: impl Iterator<Item = (String, Value)>) -> BTreeMap<String, String> {
    let mut files = BTreeMap::<_, String>::new();
    for (path, object) in objects {
        *files.entry(path).or_default() += &format!("---\n{}\n", crate::yaml::flow(&object));
    }
    files
}
