//! The controllers that keep pods running.

use super::field::Field;
use super::names::Format;
use super::{meta, pod, storage};

pub(super) fn validate_replication_controller(spec: Field<'_>) {
    validate_controller(spec, &[]);
    if spec.get("template").get("metadata").get("labels").is_empty() {
        spec.get("selector").require();
    }
}

pub(super) fn validate_replica_set(spec: Field<'_>) {
    validate_selector(spec);
    validate_controller(spec, &[]);
}

pub(super) fn validate_deployment(spec: Field<'_>) {
    validate_replica_set(spec);
    spec.get("revisionHistoryLimit").at_least(0);
    let (deadline, ready) = (spec.get("progressDeadlineSeconds"), spec.get("minReadySeconds"));
    if let Some((limit, wait)) = deadline.int_or(600).zip(ready.int_or(0))
        && limit <= wait
    {
        deadline.refuse(
            format_args!("is {limit}, and no more than the minReadySeconds of {wait}"),
            "set it above minReadySeconds",
        );
    }
    let strategy = spec.get("strategy");
    let update = strategy.get("rollingUpdate");
    if strategy.get("type").is("Recreate") {
        return update.forbid("though the type is Recreate");
    }
    let surge = read_bound(update.get("maxSurge"), i64::MAX, 25);
    if (surge, read_bound(update.get("maxUnavailable"), 100, 25)) == (Some(0), Some(0)) {
        refuse_standstill(update);
    }
}

pub(super) fn validate_daemon_set(spec: Field<'_>) {
    validate_replica_set(spec);
    spec.get("revisionHistoryLimit").at_least(0);
    let strategy = spec.get("updateStrategy");
    if strategy.get("type").text_or("RollingUpdate") != Some("RollingUpdate") {
        return;
    }
    let update = strategy.get("rollingUpdate");
    let surge = update.get("maxSurge");
    match (read_bound(surge, 100, 0), read_bound(update.get("maxUnavailable"), 100, 1)) {
        (Some(0), Some(0)) => refuse_standstill(update),
        (Some(1..), Some(1..)) => {
            surge.refuse(
                "is above 0, and so is maxUnavailable, which is 1 unless it is set",
                "set maxUnavailable: 0",
            );
        }
        _ => {}
    }
}

pub(super) fn validate_stateful_set(spec: Field<'_>) {
    validate_selector(spec);
    let templates = spec.get("volumeClaimTemplates");
    let mut claims = Vec::new();
    for template in templates.items() {
        claims.push(template.get("metadata").get("name").require().matches(Format::Label));
        storage::validate_claim(template.get("spec"));
    }
    // A placeholder for the whole list hides the names in it.
    if !templates.is_empty() && !templates.has_items() {
        claims.push(templates);
    }
    validate_controller(spec, &claims);
    spec.get("serviceName").matches(Format::Label);
    spec.get("ordinals").get("start").at_least(0);
    for key in ["whenDeleted", "whenScaled"] {
        spec.get("persistentVolumeClaimRetentionPolicy").get(key).one_of(&["Delete", "Retain"]);
    }
    let strategy = spec.get("updateStrategy");
    if strategy.get("type").is("OnDelete") {
        return strategy.get("rollingUpdate").forbid("though the type is OnDelete");
    }
    strategy.get("rollingUpdate").get("partition").at_least(0);
}

fn validate_selector(spec: Field<'_>) {
    let selector = spec.get("selector");
    meta::validate_selector(selector);
    let is_empty =
        selector.get("matchLabels").is_empty() && selector.get("matchExpressions").is_empty();
    // With labels and no selector at all, `selector-mismatch` says which one to add.
    let has_labels = !spec.get("template").get("metadata").get("labels").is_empty();
    if is_empty && !(selector.is_absent() && has_labels) {
        selector.get("matchLabels").require();
    }
}

fn validate_controller<'a>(spec: Field<'a>, claims: &[Field<'a>]) {
    spec.get("minReadySeconds").at_least(0);
    pod::validate_template(spec.get("template"), claims);
    let pod = spec.get("template").get("spec");
    let policy = pod.get("restartPolicy");
    if let Some(text @ ("Never" | "OnFailure")) = policy.text() {
        policy.refuse(
            format_args!("is {text}, and this kind's pods must restart Always"),
            "remove it, or use a Job for work that ends",
        );
    }
    pod.get("activeDeadlineSeconds").forbid("for pods that are meant to keep running");
}

/// The number in a count or a percentage, once it is checked.
fn read_bound(bound: Field<'_>, most_percent: i64, default: i64) -> Option<i64> {
    let Some(text) = bound.text() else { return bound.at_least(0).int_or(default) };
    let digits = text.strip_suffix('%').filter(|it| it.bytes().all(|byte| byte.is_ascii_digit()));
    let percent = digits.and_then(|digits| digits.parse().ok());
    match percent {
        None => {
            drop(bound.refuse("is no percentage", "write it like 25%, or a number without quotes"))
        }
        Some(percent) if percent > most_percent => {
            bound.refuse(format_args!("is {text}"), format!("use up to {most_percent}%"));
        }
        Some(_) => {}
    }
    percent
}

fn refuse_standstill(update: Field<'_>) {
    update.get("maxUnavailable").refuse("and maxSurge are both 0", "set maxSurge: 1");
}
