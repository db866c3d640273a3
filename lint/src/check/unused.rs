//! Finds suppressions that silence nothing.

use std::collections::{BTreeMap, HashMap, HashSet};

use seaworthy_policies::{Rule, RuleSelector};

use super::Checker;
use super::tally::Tally;
use crate::locate::Locator;
use crate::options::Options;
use crate::report::Remark;

pub(super) fn suppressions(checker: &Checker<'_>, tally: &Tally) -> Vec<Remark> {
    let mut notices = annotations(checker, tally);
    notices.extend(comments(checker, tally));
    notices
}

fn comments(checker: &Checker<'_>, tally: &Tally) -> Vec<Remark> {
    let used: HashSet<_> = tally.used_comments.iter().map(|(file, it)| (&**file, *it)).collect();
    let renders = checker.inputs.manifests.all().iter().map(|loaded| &loaded.render);
    let mut notices = Vec::new();
    for file in renders.filter(|it| it.role.is_linted()).flat_map(|it| it.written_files()) {
        for (number, comment) in file.comments.all().iter().enumerate() {
            if !used.contains(&(&*file.name, number))
                && let Some(message) = complaint(checker.options, &comment.name)
            {
                let position = file.source.position(comment.offset);
                notices.push(Remark::at(file.name.clone(), Some(position), message));
            }
        }
    }
    notices
}

fn annotations(checker: &Checker<'_>, tally: &Tally) -> Vec<Remark> {
    let mut silenced: HashMap<u64, Vec<&Rule>> = HashMap::new();
    for (tag, rule) in &tally.used_annotations {
        silenced.entry(*tag).or_default().push(rule);
    }
    let mut locator = Locator::new(checker.files, &checker.inputs.manifests);
    // One annotation in a base serves many overlays, and is unused only if none of them needs it.
    let mut by_location = BTreeMap::new();
    for object in checker.inputs.linted_objects() {
        for (pointer, name) in object.ignore_annotations() {
            let Some(range) = locator.range(object, &pointer) else { continue };
            let location = range.location();
            let (_, is_used) =
                by_location.entry((location.to_string(), name)).or_insert((location, false));
            let mut rules = silenced.get(&object.tag()).into_iter().flatten();
            *is_used |= rules.any(|rule| name == rule.id() || name == rule.family());
        }
    }
    let mut notices = Vec::new();
    for ((_, name), (location, is_used)) in by_location {
        if !is_used && let Some(message) = complaint(checker.options, name) {
            notices.push(Remark { location, message });
        }
    }
    notices
}

/// `None` when this run left out a rule that the suppression may be for.
fn complaint(options: &Options, name: &str) -> Option<String> {
    match name.parse::<RuleSelector>() {
        Err(unknown) => Some(format!("this suppression names an {unknown}")),
        Ok(selector) => {
            let mut covered = Rule::all().iter().filter(|rule| selector.covers(rule));
            let all_ran = covered.all(|rule| options.runs(rule));
            all_ran.then(|| format!("unused suppression: {name} finds nothing here"))
        }
    }
}
