//! From a document to an object, under the user's config.

use std::sync::LazyLock;

use seaworthy_document::Node;

use crate::finding::Findings;
use crate::model::{DocumentFinding, api_group};
use crate::rule::RuleFilter;
use crate::rules::admission;
use crate::rules::registry::Registry;
use crate::{Config, Object, Reading};

impl Object {
    /// Reduces a document to the model.
    pub fn read(root: Node<'_>, config: &Config) -> Reading {
        read_object(root, config, RuleFilter::default())
    }

    /// Reduces a document that does not say what it is, such as an item of an API server's list.
    pub fn read_as(root: Node<'_>, api_version: &str, kind: &str, config: &Config) -> Reading {
        read_with(Registry::built_in(), RuleFilter::default(), root, (api_version, kind), config)
    }
}

/// [`Object::read`], but of the rules over a whole document only those in `filter` run. No later
/// check of the object can report the others.
pub fn read_object(root: Node<'_>, config: &Config, filter: RuleFilter) -> Reading {
    let text = |key| root.get(key).and_then(Node::as_str).filter(|text| !text.is_empty());
    match text("apiVersion").zip(text("kind")) {
        Some(type_meta) => read_with(Registry::built_in(), filter, root, type_meta, config),
        None => Reading { object: None, problems: Vec::new() },
    }
}

/// [`Object::read_as`] for what an API server has accepted. The rules for files do no work on it.
pub fn read_stored(root: Node<'_>, api_version: &str, kind: &str, config: &Config) -> Reading {
    static FILTER: LazyLock<RuleFilter> =
        LazyLock::new(|| RuleFilter::matching(|rule| !rule.is_for_files_only()));
    let mut reading = read_with(Registry::built_in(), *FILTER, root, (api_version, kind), config);
    if let Some(object) = &mut reading.object {
        object.mark_stored();
    }
    reading
}

pub(super) fn read_with(
    registry: &'static Registry,
    filter: RuleFilter,
    root: Node<'_>,
    (api_version, kind): (&str, &str),
    config: &Config,
) -> Reading {
    let custom = config.custom_workload(api_group(api_version), kind);
    let (mut object, problems) = Object::from_document(root, api_version, kind, custom);
    if problems.is_empty() {
        let findings = run_document_rules(registry, filter, root, &object);
        let field_errors = admission::read_field_errors(filter, root, &object);
        object.set_document_faults(findings, field_errors);
    }
    Reading { object: Some(object), problems }
}

/// The config's severities and exclusions are not applied here, because the object may be checked
/// later under another config.
fn run_document_rules(
    registry: &'static Registry,
    filter: RuleFilter,
    root: Node<'_>,
    object: &Object,
) -> Box<[DocumentFinding]> {
    let mut kept = Vec::new();
    for (rule, check) in registry.document_rules() {
        if !filter.contains(rule) || (rule.is_for_files_only() && object.stored) {
            continue;
        }
        let mut out = Findings { rule, object, found: Vec::new() };
        check(root, object, &mut out);
        kept.extend(out.found.into_iter().map(|finding| finding.detach()));
    }
    kept.into()
}
