//! Turns rustdoc's JSON for one crate into a line for each promise.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use public_api::Builder;
use serde_json::Value;

use crate::Lines;
use crate::names::{Names, declared_name, first_path, is_unstable};

/// Traits that the compiler implements and that stable Rust cannot name.
const UNSTABLE_TRAITS: [&str; 3] =
    ["core::Freeze for", "core::TrivialClone for", "core::UnsafeUnpin for"];

/// One line as public-api prints it, with rustdoc's records of the item and of its parent.
struct Item<'a> {
    line: String,
    record: &'a Value,
    parent: &'a Value,
}

impl Item<'_> {
    fn is(&self, kind: &str) -> bool {
        self.record["inner"].get(kind).is_some()
    }
}

/// Where an item has several names, the one in `released` is listed.
pub(crate) fn read(json: &Path, released: &Lines) -> Result<Lines> {
    let text = fs::read(json).with_context(|| format!("cannot read {}", json.display()))?;
    let records = serde_json::from_slice::<Value>(&text)?["index"].take();
    let own = json.file_stem().context("a file name")?.display().to_string();
    let api = Builder::from_rustdoc_json(json)
        .omit_blanket_impls(true)
        .include_function_parameter_names(false)
        .build()?;
    let mut items = Vec::new();
    for item in api.items() {
        let parent = item.parent_id().map_or(&Value::Null, |id| &records[id.0.to_string()]);
        items.push(Item {
            line: item.to_string(),
            record: &records[item.id().0.to_string()],
            parent,
        });
    }

    let names = Names::choose(names_by_item(&items, &records), released);
    let mut lines: Lines = names.re_exports().collect();
    for item in &items {
        if is_implied(item, &records) {
            continue;
        }
        lines.insert(names.rewrite(&item.line, &own));
        if let Some(line) = exhaustive_members(item, &records) {
            lines.insert(names.rewrite(&line, &own));
        }
    }
    lines.retain(|line| is_promised(line));
    Ok(lines)
}

fn names_by_item(items: &[Item], records: &Value) -> Vec<Vec<String>> {
    let mut groups: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for item in items {
        if item.parent["inner"].get("module").is_some()
            && let Some(name) = declared_name(&item.line)
        {
            let record = aliased_type(item, records).unwrap_or(item.record);
            groups.entry(record["id"].to_string()).or_default().push(name.to_owned());
        }
    }
    groups.into_values().collect()
}

/// The type of this crate that `pub type Old = New;` gives a second name to.
fn aliased_type<'a>(item: &Item, records: &'a Value) -> Option<&'a Value> {
    let target = &item.record["inner"]["type_alias"]["type"]["resolved_path"];
    // `type Names = List<String>` is a type in its own right, but `type Old<'a> = New<'a>` is not.
    let (alias, aliased) = item.line.split_once(" = ")?;
    let parameters = |text: &str| text.split_once('<').map(|(_, rest)| rest.to_owned());
    if parameters(alias) != parameters(aliased) {
        return None;
    }
    records.get(target["id"].to_string())
}

/// Whether other lines already say all that this one would.
fn is_implied(item: &Item, records: &Value) -> bool {
    let is_inherent_impl = item.is("impl") && item.record["inner"]["impl"]["trait"].is_null();
    let is_trait_method = item.is("function") && !item.parent["inner"]["impl"]["trait"].is_null();
    is_inherent_impl || is_trait_method || aliased_type(item, records).is_some()
}

/// A caller may match every variant of an enum, and build a struct whose fields are all public.
/// One more member would break that code, so the whole set is a promise with a line of its own.
fn exhaustive_members(item: &Item, records: &Value) -> Option<String> {
    if item.line.contains("#[non_exhaustive]") {
        return None;
    }
    let inner = &item.record["inner"];
    let (holder, key) = if item.is("enum") {
        (&inner["enum"], "variants")
    } else if item.is("variant") {
        (&inner["variant"]["kind"]["struct"], "fields")
    } else {
        (&inner["struct"]["kind"]["plain"], "fields")
    };
    if holder[format!("has_stripped_{key}")] != false {
        return None;
    }
    let ids = holder[key].as_array()?.iter();
    let mut members: Vec<_> =
        ids.filter_map(|id| records[id.to_string()]["name"].as_str()).collect();
    members.sort_unstable();
    Some(format!("exhaustive {} {{ {} }}", first_path(&item.line)?, members.join(", ")))
}

fn is_promised(line: &str) -> bool {
    if line.starts_with("impl") {
        let is_negative = line.split(' ').any(|word| word.starts_with('!'));
        return !is_negative
            && !line.contains("::unstable::")
            && !UNSTABLE_TRAITS.iter().any(|name| line.contains(name));
    }
    !first_path(line).is_some_and(is_unstable)
}
