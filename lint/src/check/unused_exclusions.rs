//! Finds the entries of `exclude` that match nothing.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;
use seaworthy_document::yaml::Position;
use seaworthy_policies::config::Exclusion;
use seaworthy_policies::unstable::excluded_rules;
use seaworthy_policies::unstable::{Memo, share_lookups};
use seaworthy_policies::{Context, Object, Rule};

use crate::files::SourceFile;
use crate::inputs::Inputs;
use crate::options::Options;
use crate::report::Remark;
use crate::settings::Settings;

/// The configs with exclusions of which this run has checked everything.
pub(super) fn wholly_checked(options: &Options, inputs: &Inputs) -> Vec<Arc<Settings>> {
    if !inputs.errors.is_empty() || options.environment.is_some() {
        return Vec::new();
    }
    let mut configs = inputs.configs_in_use.clone();
    configs.retain(|it| !it.config.exclude.is_empty() && inputs.configs.is_named(&it.folder));
    configs
}

/// The rules never run where an entry with no paths applies. So they are run without it on the
/// objects that it names, until one has a finding that it drops.
pub(super) fn try_entries_without_paths(
    inputs: &Inputs,
    settings: &Settings,
    context: Context<'_>,
    subjects: &[&Object],
) {
    for (index, exclusion) in settings.config.exclude.iter().enumerate() {
        if !exclusion.paths.is_empty() || inputs.configs.is_used(settings, index) {
            continue;
        }
        let Some(rule) = rules_of(exclusion).next() else { continue };
        // Each config without its exclusions is made once, so that its checks can share lookups.
        let (mut configs, memo) = (HashMap::new(), Memo::default());
        for own in subjects.iter().filter_map(|object| inputs.settings_of(object)) {
            configs.entry(std::ptr::from_ref(own).addr()).or_insert_with(|| {
                let mut config = own.config().clone();
                config.exclude.clear();
                config
            });
        }
        let has_finding = |object: &&Object| {
            if !exclusion.covers(rule, object) {
                return false;
            }
            let Some(own) = inputs.settings_of(object).filter(|it| it.settings.is_same(settings))
            else {
                return false;
            };
            let mut context = own.apply_to(context);
            context.config = &configs[&std::ptr::from_ref(own).addr()];
            share_lookups(&mut context, &memo);
            context.check(object).iter().any(|finding| exclusion.covers(finding.rule, object))
        };
        if subjects.par_iter().any(has_finding) {
            inputs.configs.mark_used(settings, index);
        }
    }
}

pub(super) fn notices(options: &Options, inputs: &Inputs, settings: &Settings) -> Vec<Remark> {
    let mut notices = Vec::new();
    for (index, exclusion) in settings.config.exclude.iter().enumerate() {
        let is_by_path = !exclusion.paths.is_empty() && exclusion.is_by_path_alone();
        let could_know = is_by_path
            || (!inputs.lacks_sources() && rules_of(exclusion).all(|rule| options.runs(rule)));
        if could_know && !inputs.configs.is_used(settings, index) {
            let what = if is_by_path { "no file that would be read" } else { "no finding" };
            let message = format!("unused exclusion: this entry of exclude matches {what}");
            notices.push(Remark::at(settings.name.clone(), position(settings, index), message));
        }
    }
    notices
}

fn rules_of(exclusion: &Exclusion) -> impl Iterator<Item = &'static Rule> {
    let named = excluded_rules(exclusion);
    Rule::all().iter().filter(|rule| named.is_empty() || named.iter().any(|it| it.covers(rule)))
}

fn position(settings: &Settings, index: usize) -> Option<Position> {
    let bytes = settings.written.as_ref()?.to_vec();
    let file = SourceFile::decode(bytes, settings.name.clone(), None).ok()?;
    let (_, located) = file.documents().all.first()?;
    let entry = located.document().root().get("exclude")?.items().nth(index)?;
    Some(file.source.position(located.span(entry).value.start))
}
