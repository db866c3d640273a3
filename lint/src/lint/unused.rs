//! Finds suppressions that silence nothing.

use std::collections::{BTreeMap, HashMap};

use seaworthy_policies::{Rule, RuleSelector};

use super::Args;
use crate::input::{Inputs, Loaded, Locator};
use crate::report::Remark;

/// `annotated` has the tag of each object whose annotation silenced a rule.
pub(super) fn suppressions(
    args: &Args,
    inputs: &Inputs,
    loaded: &Loaded,
    annotated: &[(u64, &'static Rule)],
) -> Vec<Remark> {
    let mut remarks = annotations(args, inputs, loaded, annotated);
    let files =
        inputs.texts.iter().filter(|text| text.is_linted()).flat_map(|text| text.written_files());
    for file in files {
        remarks.extend(file.comments.unused().filter_map(|comment| {
            let position = file.source.position(comment.offset);
            Some(Remark::at(file.name.clone(), Some(position), complaint(args, &comment.name)?))
        }));
    }
    remarks
}

fn annotations(
    args: &Args,
    inputs: &Inputs,
    loaded: &Loaded,
    annotated: &[(u64, &'static Rule)],
) -> Vec<Remark> {
    let mut silenced: HashMap<u64, Vec<&Rule>> = HashMap::new();
    for (tag, rule) in annotated {
        silenced.entry(*tag).or_default().push(rule);
    }
    let mut locator = Locator::new(inputs, loaded);
    // One annotation in a base serves many overlays, and is unused only if none of them needs it.
    let mut by_place = BTreeMap::new();
    let objects = loaded.scopes.iter().flat_map(|scope| &scope.objects);
    for object in objects.filter(|object| inputs.is_linted(loaded, object)) {
        for (pointer, name) in object.ignore_annotations() {
            let Some(place) = locator.spot(object, &pointer).map(|spot| spot.place()) else {
                continue;
            };
            let rules = silenced.get(&object.tag()).into_iter().flatten();
            let is_used = rules.into_iter().any(|rule| name == rule.id() || name == rule.family());
            by_place.entry((place.to_string(), name)).or_insert((place, false)).1 |= is_used;
        }
    }
    let unused = by_place.into_iter().filter(|(_, (_, is_used))| !is_used);
    unused
        .filter_map(|((_, name), (place, _))| {
            Some(Remark { place, message: complaint(args, name)? })
        })
        .collect()
}

/// `None` when this run left out a rule that the suppression may be for.
fn complaint(args: &Args, name: &str) -> Option<String> {
    match name.parse::<RuleSelector>() {
        Err(unknown) => Some(format!("this suppression names an {unknown}")),
        Ok(selector) => {
            let all_ran = Rule::all().iter().all(|rule| !selector.covers(rule) || args.wants(rule));
            all_ran.then(|| format!("unused suppression: {name} finds nothing here"))
        }
    }
}
