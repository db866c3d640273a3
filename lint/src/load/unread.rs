//! Tells what can be told of the documents that gave no object, or only part of one, so that their
//! neighbours are not blamed for their absence.

use std::collections::BTreeSet;

use seaworthy_policies::Kind;
use seaworthy_policies::unstable::{KINDS, Unread, UnreadDocument};

use super::parse::origin_path;
use super::{Fault, Loaded};
use crate::discover::Target;
use crate::files::with_slashes;
use crate::text::is_near;

const TEMPLATE_MARKS: [&str; 4] = ["{{", "{%", "<%", "${"];

/// A template that fills in one of these may give any label or name.
const HOLDERS_OF_LABELS: [&str; 6] =
    ["labels", "matchLabels", "metadata", "selector", "spec", "template"];

impl Loaded {
    /// The documents that could not be parsed, or whose faults may mislead a lookup.
    pub(crate) fn unread(&self) -> Vec<Unread> {
        let faults = self.parsed.faults.iter().filter(|fault| may_mislead(fault));
        let unparsed = self.parsed.syntax_errors.iter().map(|(part, _)| *part);
        self.describe(unparsed.chain(faults.map(|fault| fault.place.part)).collect())
    }

    /// Every document, for a file that is left out as another tool's template.
    pub(crate) fn all_unread(&self) -> Vec<Unread> {
        self.describe(self.render.file.source.parts().collect())
    }

    fn describe(&self, parts: BTreeSet<u32>) -> Vec<Unread> {
        let file = &self.render.file;
        let texts = parts.into_iter().map(|part| &file.text()[file.source.part_range(part)]);
        let manifests = texts.filter(|text| text.contains("kind") || text.contains("apiVersion"));
        let describe =
            |text| Unread::Document(Box::new(describe(text, origin_path(file).to_string())));
        manifests.map(describe).collect()
    }
}

/// What stands for a target that gave no text. In a cluster's environment, an object from anywhere
/// may rely on it.
pub(crate) fn unrendered(target: &Target, is_in_cluster: bool) -> Unread {
    match target {
        _ if is_in_cluster => Unread::Folder(String::new()),
        Target::File(file) => Unread::File(with_slashes(&file.path)),
        Target::Helmfile(helmfile) => Unread::File(with_slashes(&helmfile.path)),
        Target::Overlay(overlay) => Unread::Folder(with_slashes(&overlay.folder) + "/"),
        Target::Release(release) => Unread::Folder(with_slashes(&release.chart) + "/"),
    }
}

/// An object with a fault still serves lookups, and those read nothing of a container but its ports.
fn may_mislead(fault: &Fault) -> bool {
    let steps = fault.pointer.split('/');
    let mut rest = steps.skip_while(|step| !matches!(*step, "containers" | "initContainers"));
    rest.nth(2).is_none_or(|field| field == "ports")
}

/// The text is not valid, so it is taken as mere words. Each word may be the value of the one before.
fn describe(text: &str, path: String) -> UnreadDocument {
    let lines = || text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let all: Vec<_> = lines().flat_map(words).collect();
    let pairs = || all.windows(2).map(|pair| (pair[0], pair[1]));
    let mut document = UnreadDocument {
        path,
        fields: pairs().map(|(key, value)| (key.to_owned(), value.to_owned())).collect(),
        ..UnreadDocument::default()
    };
    for line in lines() {
        let Some(start) = TEMPLATE_MARKS.iter().filter_map(|mark| line.find(mark)).min() else {
            continue;
        };
        let (before, expression) = line.split_at(start);
        match before.rsplit_once(':').map(|_| keys(line).collect::<Vec<_>>()) {
            Some(keys) => {
                let last = keys.last().copied().unwrap_or_default();
                document.has_templated_fields |= HOLDERS_OF_LABELS.contains(&last);
                document.templated_keys.extend(keys.into_iter().map(str::to_owned));
            }
            None => document.has_templated_fields |= !is_control(expression),
        }
    }
    let only = |key: &str| {
        let values: BTreeSet<_> = pairs().filter(|it| it.0 == key).map(|it| it.1).collect();
        let is_templated = document.templated_keys.iter().any(|templated| templated == key);
        values.first().copied().filter(|_| values.len() == 1 && !is_templated)
    };
    // An object may name other kinds further in, as an autoscaler does.
    let own_kind = lines().find_map(|line| words(line.strip_prefix("kind:")?).next());
    let is_templated = document.templated_keys.iter().any(|key| key == "kind");
    let kind = if is_templated { None } else { own_kind.or_else(|| only("kind")) };
    let namespace = only("namespace").map(str::to_owned);
    let kind = kind.map(|name| kind_named(name, all.contains(&"containers")));
    UnreadDocument { kind, namespace, ..document }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_separator = |letter: char| !letter.is_alphanumeric() && !"-_./".contains(letter);
    text.split(is_separator).filter(|word| word.contains(char::is_alphanumeric))
}

/// The words of a line that are followed by a colon and a space.
fn keys(line: &str) -> impl Iterator<Item = &str> {
    line.match_indices(": ").filter_map(|(end, _)| {
        let start = line[..end].rfind([' ', '{', ',']).map_or(0, |at| at + 1);
        words(&line[start..end]).next()
    })
}

/// Whether a template's expression only decides which lines are kept.
fn is_control(expression: &str) -> bool {
    let first = words(expression).next().unwrap_or_default();
    ["if", "else", "end", "endif", "range", "with", "for", "endfor"].contains(&first)
}

/// The kind that this name is, or is a typo for.
fn kind_named(name: &str, has_containers: bool) -> Kind {
    match KINDS.iter().find(|known| is_near(known.name, name)) {
        Some(known) => known.kind,
        None if has_containers => Kind::CustomWorkload,
        None => Kind::Other,
    }
}
