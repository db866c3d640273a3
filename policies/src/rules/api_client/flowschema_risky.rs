use crate::behavior::flow_control::{
    BUILT_IN_LEVELS, BUILT_IN_SCHEMAS, built_in_catch_alls, includes_subject, rank, takes_all,
};
use crate::behavior::launch::{Launch, flag_value};
use crate::index::IndexKey;
use crate::rules::prelude::*;
use crate::wording::nearest;

pub(super) const RULE: Definition = Definition::new(
    "flowschema-risky",
    &[Warning],
    include_str!("flowschema_risky.md"),
    Check::Any(check),
);

const LEVEL: &str = "/spec/priorityLevelConfiguration/name";

fn check<'a>(scope: &Scope<'a>, out: &mut Findings<'a>) {
    if let Some(workload) = scope.subject.downcast() {
        turned_off(scope, workload, out);
    } else if let Some(schema) = scope.subject.downcast::<FlowSchema>()
        && !BUILT_IN_SCHEMAS.contains(&schema.object.id().name())
    {
        dangling(scope, schema, out);
        unqueued(schema, out);
        shadowed(scope, schema, out);
    }
}

fn dangling<'a>(scope: &Scope<'a>, schema: Of<'a, FlowSchema>, out: &mut Findings<'a>) {
    const KIND: Kind = Kind::PriorityLevelConfiguration;
    let level = schema.level.as_str();
    let comes_with_platform = scope.view(KIND) != View::Complete && level.starts_with("openshift-");
    let may_exist = scope.view(KIND) == View::Absent
        || comes_with_platform
        || is_placeholder(level)
        || scope.has_unread_named(KIND, level);
    if may_exist || BUILT_IN_LEVELS.contains(&level) || scope.find(KIND, "", level).is_some() {
        return;
    }
    let known = scope
        .sample(IndexKey::Kind("", KIND))
        .map(|level| level.id().name())
        .chain(BUILT_IN_LEVELS);
    let message = format!(
        "no priority level {level} is in view; without one the schema is skipped and its requests \
         fall to the next match"
    );
    out.raise(Warning, LEVEL, message).part("dangling").resting_on_others().help(
        nearest(level, known).map_or("create that level".to_owned(), |meant| {
            format!("create that level, or name {meant}")
        }),
    );
}

fn unqueued<'a>(schema: Of<'a, FlowSchema>, out: &mut Findings<'a>) {
    let consequence = match schema.level.as_str() {
        "exempt" => "which has no limit, so one runaway client can starve the API server",
        "catch-all" => "which has 5 shares and no queue, so a burst gets 429s at once",
        _ => return,
    };
    let accounts = Subject::Group("system:serviceaccounts".into());
    let is_workload =
        |subject| includes_subject(&accounts, subject) || includes_subject(subject, &accounts);
    if schema
        .rules
        .iter()
        .filter(|rule| !rule.resources.is_empty())
        .flat_map(|rule| &rule.subjects)
        .any(is_workload)
    {
        out.raise(
            Warning,
            LEVEL,
            format!("the schema sends service accounts to {}, {consequence}", schema.level),
        )
        .part("level")
        .help("use workload-high, workload-low, or a level of their own that queues");
    }
}

fn shadowed<'a>(scope: &Scope<'a>, schema: Of<'a, FlowSchema>, out: &mut Findings<'a>) {
    let Some(own_rank) = rank(schema.object.id().name(), schema.spec) else { return };
    if schema.rules.iter().all(|rule| rule.subjects.is_empty()) {
        return;
    }
    let in_view = scope.all::<FlowSchema>(Kind::FlowSchema, "");
    // A schema whose level is missing is skipped, and so shadows nothing.
    let has_level = |other: &&Of<'a, FlowSchema>| {
        BUILT_IN_LEVELS.contains(&other.level.as_str())
            || scope.find(Kind::PriorityLevelConfiguration, "", &other.level).is_some()
    };
    let written = in_view
        .iter()
        .filter(has_level)
        .map(|other| (other.object.id().name(), other.spec, Some(other.object)));
    let is_assumed = |name: &str| {
        scope.view(Kind::FlowSchema) != View::Complete
            && scope.find(Kind::FlowSchema, "", name).is_none()
    };
    let assumed = built_in_catch_alls()
        .iter()
        .filter(|(name, _)| is_assumed(name))
        .map(|(name, other)| (*name, other, None));
    let takes_everything = |other| {
        schema
            .rules
            .iter()
            .all(|rule| rule.subjects.iter().all(|subject| takes_all(other, subject, rule)))
    };
    let earlier = written
        .chain(assumed)
        .filter_map(|(name, other, object)| Some((rank(name, other)?, other, object)));
    let winner = earlier
        .filter(|(rank, other, _)| *rank < own_rank && takes_everything(other))
        .min_by_key(|(rank, ..)| *rank);
    let Some(((precedence, name), other, object)) = winner else { return };

    let message = format!(
        "{name} (precedence {precedence}) is tried before this schema ({}) and takes all its \
         requests to {}, so it never matches",
        own_rank.0, other.level,
    );
    let finding = out.raise(Warning, "/spec/matchingPrecedence", message);
    finding.part("shadowed").help(format!("use a matchingPrecedence below {precedence}"));
    if let Some(object) = object {
        finding.because(object, "/spec/matchingPrecedence", "tried first");
    }
}

fn turned_off<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    const FLAG: &str = "enable-priority-and-fairness";
    let mentions_flag = |container: &&Container| {
        container.command.iter().chain(&container.args).any(|word| word.contains(FLAG))
    };
    // An extension API server takes the same flag, but the main server still limits its requests.
    let is_main_server = |container: &&Container| {
        container
            .command
            .iter()
            .chain([&container.image])
            .any(|word| word.contains("kube-apiserver"))
    };
    for container in workload.spec.pod.long_running().filter(mentions_flag).filter(is_main_server) {
        let words = Launch::new(scope, workload, container).commands().concat();
        let Some((word, offset @ 1..)) = flag_value(&words, |name| name == FLAG) else { continue };
        if ["false", "f", "0"].iter().any(|off| word.text[offset..].eq_ignore_ascii_case(off)) {
            let message = "API Priority and Fairness is off, so one busy client can take every \
                           seat and starve nodes and controllers";
            out.raise(
                Warning,
                workload.container_pointer(container, word.origin.pointer()),
                message,
            )
            .part(container.name.as_str())
            .help("remove the flag");
        }
    }
}
