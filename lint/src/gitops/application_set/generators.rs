//! Runs generators: `list`, and `matrix` and `merge`, which combine others.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::git::Git;
use super::row::Row;
use super::templates::Templates;
use super::{Surroundings, clusters, invalid, limits, read_yaml, selector};
use crate::gitops::json::{entries, items, text};
use crate::report::{NotChecked, Reason};

pub(super) struct Generators<'a> {
    clusters: &'a [Value],
    templates: &'a Templates,
    git: Git<'a>,
}

/// The generators in one entry of a `generators` list, by kind.
pub(super) fn named_in(entry: &Value) -> Result<Vec<(&str, &Value)>, NotChecked> {
    let named = entries(entry, "").filter(|(kind, value)| *kind != "selector" && !value.is_null());
    let named: Vec<_> = named.map(|(kind, value)| (kind.as_str(), value)).collect();
    if named.is_empty() {
        return Err(invalid("an entry in `generators` names no generator"));
    }
    Ok(named)
}

impl<'a> Generators<'a> {
    pub(super) fn new(surroundings: &'a Surroundings<'a>, templates: &'a Templates) -> Self {
        Self { clusters: surroundings.clusters, templates, git: Git::new(surroundings, templates) }
    }

    /// `depth` is the number of `matrix` and `merge` generators around this one.
    pub(super) fn selected_rows(
        &self,
        kind: &str,
        generator: &Value,
        selector: &Value,
        depth: usize,
    ) -> Result<Vec<Row>, NotChecked> {
        let mut selected = Vec::new();
        for row in self.rows(kind, generator, depth)? {
            self.templates.budget().spend(row.size())?;
            if selector::is_empty(selector) || selector::matches(selector, &row.flattened())? {
                selected.push(row);
                limits::check_count(selected.len())?;
            }
        }
        Ok(selected)
    }

    fn rows(&self, kind: &str, generator: &Value, depth: usize) -> Result<Vec<Row>, NotChecked> {
        let needs = |service: &str| {
            Err(NotChecked::new(Reason::Remote, format!("its `{kind}` generator needs {service}")))
        };
        match kind {
            "list" => self.list(generator),
            "git" => self.git.rows(generator),
            "clusters" => clusters::rows(generator, self.clusters, self.templates),
            "matrix" | "merge" if depth > 1 => {
                Err(invalid("Argo CD lets `matrix` and `merge` generators nest only once"))
            }
            "matrix" => self.matrix(generator, depth + 1),
            "merge" => self.merge(generator, depth + 1),
            "scmProvider" | "pullRequest" => needs("a Git host's API"),
            "plugin" => needs("the plugin's service"),
            "clusterDecisionResource" => needs("a running cluster"),
            _ => Err(super::unsupported(format!("the generator `{kind}` is not supported"))),
        }
    }

    fn list(&self, generator: &Value) -> Result<Vec<Row>, NotChecked> {
        let mut rows = Vec::new();
        for element in items(generator, "/elements") {
            let row = of_element(element)?;
            rows.push(if self.templates.is_go() { row } else { only_strings(row)? });
        }
        match read_yaml(text(generator, "/elementsYaml").as_bytes()) {
            Ok(Value::Null) => {}
            Ok(Value::Array(elements)) => {
                for element in &elements {
                    rows.push(of_element(element)?);
                }
            }
            Ok(_) => return Err(invalid("its `elementsYaml` is not a list")),
            Err(cause) => return Err(invalid(format!("its `elementsYaml` is not YAML: {cause}"))),
        }
        Ok(rows)
    }

    fn matrix(&self, generator: &Value, depth: usize) -> Result<Vec<Row>, NotChecked> {
        let [first, second] = items(generator, "/generators") else {
            return Err(invalid("its `matrix` generator needs exactly two generators"));
        };
        let mut rows = Vec::new();
        for outer in self.child(first, None, depth)? {
            for inner in self.child(second, Some(&outer), depth)? {
                self.templates.budget().spend(outer.size())?;
                rows.push(self.combine(&outer, inner)?);
                limits::check_count(rows.len())?;
            }
        }
        Ok(rows)
    }

    fn combine(&self, outer: &Row, mut inner: Row) -> Result<Row, NotChecked> {
        if !self.templates.is_go() {
            for (key, value) in &outer.parameters {
                if inner.parameters.get(key).is_some_and(|other| other != value) {
                    return Err(invalid(format!(
                        "its `matrix` generator gives `{key}` two values"
                    )));
                }
            }
        }
        inner.override_with(outer);
        if !self.templates.is_go() {
            inner.print_values();
        }
        Ok(inner)
    }

    fn merge(&self, generator: &Value, depth: usize) -> Result<Vec<Row>, NotChecked> {
        let keys = items(generator, "/mergeKeys");
        let ([first, others @ ..], [_, ..]) = (items(generator, "/generators"), keys) else {
            return Err(invalid("its `merge` generator needs `generators` and `mergeKeys`"));
        };
        if others.is_empty() {
            return Err(invalid("its `merge` generator needs two generators or more"));
        }
        let mut rows = self.child(first, None, depth)?;
        let positions = by_merge_keys(&rows, keys)?;
        // A Secret that is out of view cannot override the row of a cluster whose Secret is in view.
        let is_by_known_cluster = keys.iter().any(|key| key == "server" || key == "name")
            && !selector::is_empty(&first["clusters"]["selector"]);
        for other in others {
            if is_by_known_cluster && clusters::selects_none(&other["clusters"], self.clusters) {
                continue;
            }
            let overrides = self.child(other, None, depth)?;
            for (key, position) in by_merge_keys(&overrides, keys)? {
                if let Some(base) = positions.get(&key) {
                    rows[*base].override_with(&overrides[position]);
                }
            }
        }
        Ok(rows)
    }

    /// The second child of a matrix is itself a template, for each `outer` result of the first.
    fn child(
        &self,
        entry: &Value,
        outer: Option<&Row>,
        depth: usize,
    ) -> Result<Vec<Row>, NotChecked> {
        let [(kind, generator)] = named_in(entry)?[..] else {
            return Err(invalid("an entry in a nested `generators` names several generators"));
        };
        let Some(outer) = outer else {
            return self.selected_rows(kind, generator, &entry["selector"], depth);
        };
        let scope = self.templates.scope(outer)?;
        let mut rendered = Map::new();
        for (field, value) in entries(generator, "") {
            let value = match field.as_str() {
                "template" => continue,
                "values" => scope.render_known(value)?,
                _ => scope.render_all(value)?,
            };
            rendered.insert(field.clone(), value);
        }
        self.selected_rows(kind, &rendered.into(), &entry["selector"], depth)
    }
}

fn of_element(element: &Value) -> Result<Row, NotChecked> {
    match element {
        Value::Object(parameters) => Ok(Row::new(parameters.clone())),
        _ => Err(invalid("an element of its `list` generator is not a map")),
    }
}

/// Without `goTemplate`, an element holds strings, and a map of strings called `values`.
fn only_strings(element: Row) -> Result<Row, NotChecked> {
    let mut row = Row::default();
    for (key, value) in element.parameters {
        match value {
            Value::Object(values) if key == "values" => {
                for (key, value) in values {
                    row.set(format!("values.{key}"), value);
                }
            }
            other => row.set(key, other),
        }
    }
    if let Some((key, _)) = row.parameters.iter().find(|(_, value)| !value.is_string()) {
        let message =
            format!("`{key}` in its `list` generator is no string, so it needs `goTemplate`");
        return Err(invalid(message));
    }
    Ok(row)
}

/// Each row's position, by its values for the keys. Argo CD does not look into nested maps here.
fn by_merge_keys(rows: &[Row], keys: &[Value]) -> Result<HashMap<Value, usize>, NotChecked> {
    let mut positions = HashMap::new();
    for (position, row) in rows.iter().enumerate() {
        let values = keys.iter().map(|key| row.parameters.get(text(key, "")).cloned());
        if positions.insert(values.collect(), position).is_some() {
            return Err(invalid("two results of one generator have the same `mergeKeys`"));
        }
    }
    Ok(positions)
}
