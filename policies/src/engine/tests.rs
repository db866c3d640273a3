//! The engine under rules that exist only here: later rule sets, selection and whole documents.

use std::cell::Cell;
use std::sync::LazyLock;

use seaworthy_document::{Node, yaml};

use super::check::run_rules;
use super::read::read_with;
use crate::Severity::{Error, Note, Warning};
use crate::finding::Findings;
use crate::fix::Edit;
use crate::rule::RuleFilter;
use crate::rules::definition::{Check, Definition};
use crate::rules::registry::Registry;
use crate::rules::ruleset::NEWEST_RULESET;
use crate::scope::Scope;
use crate::{Config, Context, Finding, Index, Object, Severity};

/// These two borrow the ids of rules in set 1, so that a config can name them.
const OLD_RULE: &str = "single-replica";
const DOCUMENT_RULE: &str = "env-duplicate";
const NEW_RULE: &str = "not-yet-released";

thread_local! {
    /// How often a test rule has been called on this thread.
    static CALLS: Cell<u32> = const { Cell::new(0) };
}

fn old_rule<'a>(_: &Scope<'a>, out: &mut Findings<'a>) {
    CALLS.set(CALLS.get() + 1);
    out.raise(Warning, "/kind", "the released case");
    out.raise(Error, "/kind", "the later case").part("later").since_ruleset(NEWEST_RULESET);
}

fn new_rule<'a>(_: &Scope<'a>, out: &mut Findings<'a>) {
    CALLS.set(CALLS.get() + 1);
    out.raise(Error, "/kind", "the new rule");
}

/// It reads a field that the model does not keep.
fn document_rule<'a>(root: Node<'_>, object: &'a Object, out: &mut Findings<'a>) {
    CALLS.set(CALLS.get() + 1);
    if let Some(colour) = root.get("colour").and_then(Node::as_str) {
        out.raise(Error, "/colour", format!("it is {colour}"))
            .part("colour")
            .help("remove it")
            .see(object, "/kind", "has no colour")
            .safe_fix([Edit::remove("/colour")]);
        out.raise(Error, "/colour", "the later case").part("later").since_ruleset(NEWEST_RULESET);
    }
}

static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    Registry::new(&[(
        "wiring",
        &[
            Definition::new(OLD_RULE, &[Error, Warning], "", Check::Any(old_rule)),
            Definition::new(NEW_RULE, &[Error], "", Check::Any(new_rule)),
            Definition::new(DOCUMENT_RULE, &[Error], "", Check::Document(document_rule))
                .for_files_only(),
        ],
    )])
});

struct Run {
    config: &'static str,
    metadata: &'static str,
    filter: RuleFilter,
    min_severity: Severity,
}

impl Run {
    fn under(config: &'static str) -> Self {
        Self { config, metadata: "{name: a}", filter: RuleFilter::default(), min_severity: Note }
    }

    fn map<T>(&self, rule: &str, take: impl Fn(&Finding<'_>) -> T) -> Vec<T> {
        let config: Config = yaml::read_typed(self.config.as_bytes()).unwrap();
        let text = format!("metadata: {}\ncolour: red", self.metadata);
        let documents = yaml::read_documents(text.as_bytes()).unwrap();
        let reading =
            read_with(&REGISTRY, self.filter, documents[0].root(), ("a/v1", "B"), &config);
        drop(documents);
        let (object, index) = (reading.object.unwrap(), Index::default());
        let mut context = Context::new(&index, &config);
        (context.rules, context.min_severity) = (self.filter, self.min_severity);
        let findings = run_rules(&REGISTRY, &Scope::new(context, &object, None));
        findings.iter().filter(|finding| finding.rule.id() == rule).map(take).collect()
    }

    fn severities(&self, rule: &str) -> Vec<Severity> {
        self.map(rule, |finding| finding.severity)
    }
}

#[test]
fn a_new_rule_gives_notes_until_the_config_opts_in() {
    for (config, expected) in [
        ("{}", &[Note][..]),
        ("ruleset: 1", &[Note]),
        ("rules: {wiring: error}", &[Note]),
        ("rules: {wiring: off}", &[]),
        ("ruleset: 2", &[Error]),
        ("{ruleset: 2, rules: {wiring: warning}}", &[Warning]),
    ] {
        assert_eq!(Run::under(config).severities(NEW_RULE), expected, "{config}");
    }
}

#[test]
fn a_later_case_of_an_old_rule_is_a_note_whatever_the_rule_is_set_to() {
    for (config, expected) in [
        ("{}", &[Warning, Note][..]),
        ("rules: {single-replica: error}", &[Error, Note]),
        ("rules: {wiring: error}", &[Error, Note]),
        ("rules: {single-replica: off}", &[]),
        ("ruleset: 2", &[Warning, Error]),
        ("{ruleset: 2, rules: {single-replica: warning}}", &[Warning, Warning]),
    ] {
        assert_eq!(Run::under(config).severities(OLD_RULE), expected, "{config}");
    }
}

/// The webhook asks for warnings and errors, and can deny only on what it is given.
#[test]
fn a_host_that_asks_for_warnings_gets_nothing_from_a_later_set() {
    let run = Run { min_severity: Warning, ..Run::under("rules: {wiring: error}") };
    assert_eq!(run.map(OLD_RULE, |finding| finding.message.clone()), ["the released case"]);
    assert_eq!(run.severities(NEW_RULE), []);
}

#[test]
fn a_rule_that_is_not_selected_is_never_called() {
    for (selected, findings) in [(OLD_RULE, 2), (NEW_RULE, 1), (DOCUMENT_RULE, 2)] {
        let mut run = Run::under("{}");
        for (rule, _) in REGISTRY.selected(RuleFilter::default()) {
            if rule.id != selected {
                run.filter.skip(rule);
            }
        }
        CALLS.set(0);
        assert_eq!(run.severities(selected).len(), findings);
        assert_eq!(CALLS.get(), 1, "{selected}");
    }
}

#[test]
fn a_finding_on_a_whole_document_outlives_the_document() {
    let found = Run::under("{}").map(DOCUMENT_RULE, |finding| {
        let related = finding.related.iter().map(|it| [&it.pointer, &it.message]);
        serde_json::json!([
            [finding.pointer, finding.part, finding.message, finding.help],
            related.collect::<Vec<_>>(),
            finding.fix
        ])
    });
    let expected = serde_json::json!([
        ["/colour", "colour", "it is red", "remove it"],
        [["/kind", "has no colour"]],
        {"safe": true, "patch": [{"op": "remove", "path": "/colour"}]}
    ]);
    assert_eq!(found[0], expected);
}

#[test]
fn a_finding_on_a_whole_document_obeys_the_usual_settings() {
    for (config, expected) in [
        ("{}", &[Error, Note][..]),
        ("ruleset: 2", &[Error, Error]),
        ("rules: {env-duplicate: warning}", &[Warning, Note]),
        ("rules: {env-duplicate: off}", &[]),
        ("exclude: [{kinds: [B]}]", &[]),
    ] {
        assert_eq!(Run::under(config).severities(DOCUMENT_RULE), expected, "{config}");
    }
    let with = |metadata| {
        Run { metadata, ..Run::under("{}") }.map(DOCUMENT_RULE, |finding| finding.suppressed)
    };
    assert_eq!(with("{name: a}"), [false, false]);
    assert_eq!(with("{name: a, annotations: {seaworthy/ignore: wiring}}"), [true, true]);
    assert_eq!(with("{name: a, uid: b, resourceVersion: '1'}"), [false; 0]);
}
