//! The ways in which imports may not run. Each function describes the faults that it finds.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::graph::Graph;

/// Two files in different folders that use each other.
pub(crate) fn mutual_imports(graph: &Graph) -> Vec<String> {
    let mut faults = Vec::new();
    for (from, to) in graph.imports() {
        if from < to
            && folder(from) != folder(to)
            && let (Some(there), Some(back)) = (graph.describe(from, to), graph.describe(to, from))
        {
            faults.push(format!("files import each other:\n  {there}\n  {back}"));
        }
    }
    faults
}

/// The shortest cycle through each top-level module that is on one.
pub(crate) fn module_cycles(graph: &Graph) -> Vec<String> {
    let mut cycles = BTreeMap::new();
    for module in top_level_modules(graph) {
        if let Some(route) = shortest_route(graph, module, module) {
            cycles.entry(BTreeSet::from_iter(route.clone())).or_insert(route);
        }
    }
    cycles.values().map(|route| format!("a cycle: {}", describe_route(graph, route))).collect()
}

/// A module that reaches one in a later layer, directly or through others.
pub(crate) fn layer_faults(graph: &Graph, layers: &[&[&str]]) -> Vec<String> {
    let mut faults = Vec::new();
    for (position, layer) in layers.iter().enumerate() {
        for module in *layer {
            if !top_level_modules(graph).contains(module) {
                faults.push(format!("there is no module {module}"));
            }
            for later in layers[position + 1..].concat() {
                if let Some(route) = shortest_route(graph, module, later) {
                    faults.push(format!("against the layers: {}", describe_route(graph, &route)));
                }
            }
        }
    }
    faults
}

fn folder(file: &str) -> &str {
    file.rsplit_once('/').map_or("", |(folder, _)| folder)
}

fn top_level_module(file: &str) -> &str {
    file.split(['/', '.']).next().unwrap()
}

fn top_level_modules(graph: &Graph) -> BTreeSet<&str> {
    graph.imports().flat_map(|(from, to)| [from, to]).map(top_level_module).collect()
}

fn shortest_route<'a>(graph: &'a Graph, start: &'a str, end: &str) -> Option<Vec<&'a str>> {
    let mut routes = VecDeque::from([vec![start]]);
    let mut seen = BTreeSet::new();
    while let Some(route) = routes.pop_front() {
        for (from, to) in graph.imports() {
            let (from, to) = (top_level_module(from), top_level_module(to));
            if route.last() == Some(&from) && from != to && seen.insert(to) {
                let longer = [route.as_slice(), &[to]].concat();
                if to == end {
                    return Some(longer);
                }
                routes.push_back(longer);
            }
        }
    }
    None
}

/// Names the modules, and then the first few imports that make each step.
fn describe_route(graph: &Graph, route: &[&str]) -> String {
    let mut lines = vec![route.join(" -> ")];
    for step in route.windows(2) {
        let imports = graph.imports();
        let imports = imports.filter(|(from, to)| step == [*from, *to].map(top_level_module));
        lines.extend(imports.filter_map(|(from, to)| graph.describe(from, to)).take(4));
    }
    lines.join("\n  ")
}
