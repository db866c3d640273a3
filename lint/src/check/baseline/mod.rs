//! The findings that a team has accepted for now, known by identity and environment and never by line.

mod in_use;
mod listed;
mod names;
mod overlaps;
mod record;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use seaworthy_policies::{Finding, Rule, Severity};

pub(crate) use in_use::Baselines;
pub(crate) use record::{Record, write};

use self::listed::Listed;
use self::names::EnvironmentNames;
use self::overlaps::{AcceptedOverlaps, still_overlapping};
use crate::files::Files;
use crate::inputs::Inputs;
use crate::options::Options;
use crate::render::Producer;
use crate::report::Remark;

/// The number of a record, and the environment of it that was found, if it lists any.
pub(super) type Match = (usize, Option<Arc<str>>);

/// A baseline, held against the inputs of one check. One that is being written has no records.
#[derive(Debug)]
pub(super) struct Baseline<'a> {
    name: Arc<str>,
    records: Vec<Record>,
    by_fingerprint: HashMap<String, Accepted>,
    overlaps: AcceptedOverlaps,
    names: EnvironmentNames<'a>,
    /// For each environment that the records list.
    listed: HashMap<Arc<str>, OnceLock<Listed>>,
}

/// The records of one fingerprint.
#[derive(Debug, Default)]
struct Accepted {
    records: Vec<usize>,
    by_environment: HashMap<Arc<str>, usize>,
    /// Each environment that the object has moved to, with the listed one that it came from.
    moves: OnceLock<HashMap<Arc<str>, Arc<str>>>,
}

fn read(files: &Files, path: &Path) -> anyhow::Result<Vec<Record>> {
    let mut records = record::read(files, path)?;
    records.sort();
    Ok(records)
}

impl<'a> Baseline<'a> {
    fn new(
        files: &'a Files,
        options: &'a Options,
        inputs: &'a Inputs,
        path: &Path,
        records: Vec<Record>,
    ) -> Self {
        let mut by_fingerprint: HashMap<_, Accepted> = HashMap::new();
        let mut listed = HashMap::new();
        for (number, record) in records.iter().enumerate() {
            let accepted = by_fingerprint.entry(record.fingerprint.clone()).or_default();
            accepted.records.push(number);
            for environment in &record.environments {
                accepted.by_environment.insert(environment.clone(), number);
                listed.entry(environment.clone()).or_default();
            }
        }
        let names = EnvironmentNames::new(files, options, inputs, path);
        let overlaps = AcceptedOverlaps::new(&records);
        Self {
            name: path.to_string_lossy().into(),
            records,
            by_fingerprint,
            overlaps,
            names,
            listed,
        }
    }

    /// A live object's finding is put down to the rendered object that it involves.
    fn render_of(&self, finding: &Finding<'_>) -> Option<usize> {
        let inputs = self.names.inputs;
        let related = finding.related.iter().map(|related| related.object);
        let mut involved = [finding.object].into_iter().chain(related);
        let rendered = involved.find(|object| inputs.settings_of(object).is_some())?;
        Some(inputs.manifests.origin(rendered)?.number)
    }

    pub(super) fn record_of(&self, finding: &Finding<'_>) -> Record {
        let environment = self.render_of(finding).and_then(|number| self.names.of_render(number));
        Record::of(finding, environment.cloned())
    }

    /// The records of a new baseline, from one for each finding.
    pub(super) fn merge(&self, found: Vec<Record>) -> Vec<Record> {
        record::merge(found, |record| self.names.holding(record.object()))
    }

    /// The highest severity at which the finding was accepted. `file` is the one that it points at.
    /// Adds to `matched` each record that stands for it.
    pub(super) fn find(
        &self,
        finding: &Finding<'_>,
        file: Option<&Path>,
        matched: &mut Vec<Match>,
    ) -> Option<Severity> {
        let of_group =
            || self.by_fingerprint.get(&self.records[self.overlaps.stand_in(finding)?].fingerprint);
        let accepted = self.by_fingerprint.get(&finding.fingerprint()).or_else(of_group)?;
        let first = matched.len();
        let render = self.render_of(finding);
        let place = render.and_then(|number| Some((number, self.names.of_render(number)?)));
        for number in &accepted.records {
            if place.is_none() || self.records[*number].environments.is_empty() {
                matched.push((*number, None));
            }
        }
        if let Some((render, name)) = place
            && !accepted.by_environment.is_empty()
            && let Some(listed) = self.listed_for(accepted, render, name, file)
        {
            matched.push((accepted.by_environment[&listed], Some(listed)));
        }
        matched[first..].iter().map(|(number, _)| self.records[*number].severity).max()
    }

    /// The environment that a fingerprint's records list for this render.
    fn listed_for(
        &self,
        accepted: &Accepted,
        render: usize,
        name: &Arc<str>,
        file: Option<&Path>,
    ) -> Option<Arc<str>> {
        if accepted.by_environment.contains_key(name) {
            return Some(name.clone());
        }
        if self.was_clean(accepted, name) {
            return None;
        }
        // A plain file can become part of an overlay or of an environment, and stay where it is.
        let mut others = self.names.others_of_render(render);
        others.extend(file.map(|path| self.names.of_path(path)));
        let same = others.iter().find_map(|other| accepted.by_environment.get_key_value(&**other));
        if let Some((listed, _)) = same {
            return Some(listed.clone());
        }
        let moves = accepted.moves.get_or_init(|| self.moves(accepted));
        moves.get(name).or_else(|| self.including(accepted, render)).cloned()
    }

    fn was_clean(&self, accepted: &Accepted, name: &str) -> bool {
        accepted.records.iter().any(|number| self.records[*number].clean_in.contains(name))
    }

    fn listed(&self, name: &str) -> &Listed {
        self.listed[name].get_or_init(|| Listed::new(&self.names, name))
    }

    /// Each listed environment that the object has left passes to one new environment that has it,
    /// which is the one with the most similar name. So a move is covered and a further copy is not.
    fn moves(&self, accepted: &Accepted) -> HashMap<Arc<str>, Arc<str>> {
        let record = &self.records[accepted.records[0]];
        let is_vacated = |name: &&Arc<str>| self.listed(name).is_vacated(self.names.files, record);
        let vacated: BTreeSet<_> = accepted.by_environment.keys().filter(is_vacated).collect();
        let mut moves = HashMap::new();
        if vacated.is_empty() {
            return moves;
        }
        let mut new = self.names.holding(record.object());
        new.retain(|it| !accepted.by_environment.contains_key(it) && !self.was_clean(accepted, it));
        // The work must stay small when a whole tree moves, and then the order alone pairs them.
        let is_large = new.len() * vacated.len() > 10_000;
        let mut pairs = Vec::new();
        if is_large {
            pairs.extend(new.iter().zip(vacated));
        } else {
            pairs.extend(new.iter().flat_map(|to| vacated.iter().map(move |from| (to, *from))));
            pairs.sort_by_cached_key(|(to, from)| strsim::levenshtein(to, from));
        }
        let mut taken = HashSet::new();
        for (to, from) in pairs {
            if !moves.contains_key(to) && taken.insert(from) {
                moves.insert(to.clone(), from.clone());
            }
        }
        moves
    }

    /// A base or a subchart is rendered by itself only when it is linted without what includes it.
    fn including<'s>(&self, accepted: &'s Accepted, render: usize) -> Option<&'s Arc<str>> {
        let manifests = &self.names.inputs.manifests;
        if manifests.destination(render).environment.as_ref()?.is_cluster {
            return None;
        }
        let folder = match &manifests.all()[render].render.producer {
            Producer::Kustomize(overlay) => &overlay.folder,
            Producer::Helm { release, .. } => release.chart.parent()?,
            Producer::File => return None,
        };
        let includes = |name: &&Arc<str>| self.listed(name).includes(self.names.files, folder);
        let including = accepted.by_environment.keys().filter(includes);
        including.max_by_key(|name| (self.records[accepted.by_environment[*name]].severity, *name))
    }

    /// A notice for each record that this run looked for and did not find.
    pub(super) fn stale(&self, options: &Options, matched: &[Match]) -> Vec<Remark> {
        // Such a run looks at a few files, and so cannot tell what is gone.
        if !options.with.is_empty() {
            return Vec::new();
        }
        let overlapping = still_overlapping(&self.records, matched);
        let matched: HashSet<_> = matched.iter().map(|(it, name)| (*it, name.as_deref())).collect();
        let mut notices = Vec::new();
        for (number, record) in self.records.iter().enumerate() {
            let Record { namespace, kind, name, rule, part, environments, .. } = record;
            let did_not_run = Rule::named(rule).is_ok_and(|rule| !options.runs(rule));
            if matched.contains(&(number, None)) || overlapping.contains(&number) || did_not_run {
                continue;
            }
            let mut stale: Vec<&str> = environments.iter().map(|name| &**name).collect();
            stale.retain(|name| {
                !matched.contains(&(number, Some(*name)))
                    && self.listed(name).was_checked(&self.names, name)
            });
            // The object may come from a source that could not be checked this time.
            if !stale.is_empty() && self.names.inputs.lacks_sources() {
                let holding = self.names.holding(record.object());
                stale.retain(|name| holding.contains(*name));
            }
            if stale.is_empty() && !environments.is_empty() {
                continue;
            }
            let slash = if namespace.is_empty() { "" } else { "/" };
            let part = if part.is_empty() { String::new() } else { format!(" ({part})") };
            let mut message = format!(
                "stale entry: {rule} is no longer found on {kind} {namespace}{slash}{name}{part}"
            );
            if environments.len() > 1 {
                message += &format!(" in {}", stale.join(", "));
            }
            notices.push(Remark::about(self.name.clone(), message));
        }
        notices
    }
}
