//! Merges the releases into the text that `schema/table.rs` in `policies` reads.

use std::collections::{BTreeMap, BTreeSet};

use crate::openapi::{Absent, Field, Release};

/// `releases` go from the oldest to the newest.
pub(crate) fn write(releases: &[Release]) -> String {
    let minors: Vec<String> = releases.iter().map(|it| it.minor.to_string()).collect();
    let mut lines = vec![
        "# Written by generate-schemas from real API servers. table.rs describes the format."
            .to_owned(),
        format!("releases {}", minors.join(" ")),
    ];
    let kinds: BTreeMap<_, _> = releases.iter().flat_map(|release| &release.kinds).collect();
    for (key @ (api_version, kind), resource) in kinds {
        let scope = if resource.namespaced { "namespaced" } else { "cluster" };
        let served = span(releases, |release| {
            (!release.unpublished.contains(api_version)).then(|| release.kinds.contains_key(key))
        });
        let (plural, type_name) = (&resource.plural, &resource.type_name);
        lines.push(format!("{api_version} {kind} {plural} {scope} {type_name}{served}"));
    }
    let names: BTreeSet<_> = releases.iter().flat_map(|release| release.types.keys()).collect();
    for name in names {
        lines.extend([String::new(), name.clone()]);
        // Where releases differ, the newest one is kept.
        let fields: BTreeMap<_, _> =
            releases.iter().filter_map(|release| release.types.get(name)).flatten().collect();
        for (key, field) in fields {
            lines.push(field_line(releases, name, key, field));
        }
    }
    lines.join("\n") + "\n"
}

fn field_line(releases: &[Release], type_name: &str, key: &str, field: &Field) -> String {
    let mut line = format!("{key} {}", field.shape);
    line += &span(releases, |release| Some(release.types.get(type_name)?.contains_key(key)));
    if field.keeps_zero {
        line += " keeps-zero";
    }
    match field.when_absent {
        Absent::Nothing => {}
        Absent::Zero => line += " absent=zero",
        Absent::Null => line += " absent=null",
    }
    if !field.values.is_empty() {
        let in_each = releases.iter().filter_map(|release| release.types.get(type_name)?.get(key));
        let values: BTreeSet<&str> =
            in_each.flat_map(|it| &it.values).map(String::as_str).collect();
        line += &format!(" enum={}", Vec::from_iter(values).join(","));
    }
    line
}

/// ` since=N until=N`, from the releases that are known to lack the thing. A release with no server
/// here is taken to have it, so that a gap never causes a false alarm.
fn span(releases: &[Release], has: impl Fn(&Release) -> Option<bool>) -> String {
    let is_in = |release: &Release| has(release) == Some(true);
    let lacks = |release: &&Release| has(release) == Some(false);
    let first = releases.iter().position(is_in).unwrap_or_default();
    let last = releases.iter().rposition(is_in).unwrap_or_default();
    let mut text = String::new();
    if let Some(before) = releases[..first].iter().rfind(lacks) {
        text += &format!(" since={}", before.minor + 1);
    }
    if let Some(after) = releases[last..].iter().find(lacks) {
        text += &format!(" until={}", after.minor - 1);
    }
    text
}
