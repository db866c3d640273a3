//! Jobs and CronJobs.

use super::field::Field;
use super::{meta, pod, schedule};
use crate::behavior::apiserver::schema::values::quoted;

/// A Job's name becomes the value of a label on its pods.
const LONGEST_JOB_NAME: usize = 63;
/// A CronJob adds 11 characters to its name for each Job.
const LONGEST_CRON_JOB_NAME: usize = 52;

pub(super) fn validate_job(root: Field<'_>) {
    let spec = root.get("spec");
    validate_spec(spec);
    let selector = spec.get("selector");
    meta::validate_selector(selector);
    if spec.get("manualSelector").is_true() {
        selector.require();
    } else if spec.get("manualSelector").is_off() {
        limit_name(root, LONGEST_JOB_NAME, "its pods get it as a label");
        // A Job that was exported from a cluster has the selector that the server gave it.
        if selector.get("matchLabels").entries().any(|(key, _)| !key.ends_with("job-name")) {
            selector.forbid("without manualSelector: true");
        }
    }
}

pub(super) fn validate_cron_job(root: Field<'_>) {
    limit_name(root, LONGEST_CRON_JOB_NAME, "each Job's name adds 11 to it");
    let spec = root.get("spec");
    validate_schedule(spec.get("schedule").require());
    let zone = spec.get("timeZone");
    if let Some(text) = zone.text().filter(|text| text.parse::<chrono_tz::Tz>().is_err()) {
        zone.refuse(
            format_args!("is {}, which is no time zone", quoted(text)),
            "use a name such as Europe/Paris or Etc/UTC",
        );
    }
    for key in ["startingDeadlineSeconds", "successfulJobsHistoryLimit", "failedJobsHistoryLimit"] {
        spec.get(key).at_least(0);
    }
    let job = spec.get("jobTemplate").get("spec");
    validate_spec(job);
    job.get("selector").forbid("though each Job gets its own");
}

fn validate_schedule(field: Field<'_>) {
    let Some(text) = field.text() else { return };
    if text.contains("TZ") {
        field.refuse("names a time zone", "move the zone to timeZone").since(29);
    } else if let Some(fault) = schedule::fault(text) {
        field.refuse(
            format_args!("is {}, which {fault}", quoted(text)),
            "write the minute, hour, day, month and weekday, as in `30 2 * * 1`",
        );
    }
}

fn limit_name(root: Field<'_>, most: usize, reason: &str) {
    let name = root.get("metadata").get("name");
    if let Some(length) = name.text().map(str::len).filter(|length| *length > most) {
        name.refuse(
            format_args!("has {length} characters where {most} fit, since {reason}"),
            format!("shorten it by {}", length - most),
        );
    }
}

fn validate_spec(spec: Field<'_>) {
    const COUNTS: [&str; 7] = [
        "parallelism",
        "completions",
        "activeDeadlineSeconds",
        "backoffLimit",
        "ttlSecondsAfterFinished",
        "backoffLimitPerIndex",
        "maxFailedIndexes",
    ];
    for key in COUNTS {
        spec.get(key).at_least(0);
    }
    match spec.get("completionMode").text_or("NonIndexed") {
        Some("Indexed") if !spec.get("parallelism").is_absent() => {
            spec.get("completions").require();
        }
        Some("NonIndexed") => {
            for key in ["backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"] {
                spec.get(key).forbid("in a Job that is not Indexed");
            }
        }
        _ => {}
    }
    pod::validate_template(spec.get("template"), &[]);
    let (restart, on_failure) =
        (spec.get("template").get("spec").get("restartPolicy"), spec.get("podFailurePolicy"));
    match restart.text_or("Always") {
        Some("Always") => {
            let state = if restart.is_empty() { "is missing" } else { "is Always" };
            restart.refuse(
                format_args!("{state}, and a Job needs Never or OnFailure"),
                "set restartPolicy: Never",
            );
        }
        Some("OnFailure") => on_failure.forbid("though restartPolicy is not Never"),
        _ => {}
    }
    for rule in on_failure.get("rules").items() {
        rule.get("action").require();
        if rule.exactly_one(&["onExitCodes", "onPodConditions"]) == Some("onExitCodes") {
            rule.get("onExitCodes").require_all(&["operator", "values"]);
        }
        for condition in rule.get("onPodConditions").items() {
            condition.get("type").require();
        }
        let pod = spec.get("template").get("spec");
        let containers = pod.get("containers").items().chain(pod.get("initContainers").items());
        let names: Option<Vec<_>> = containers.map(|it| it.get("name").text()).collect();
        rule.get("onExitCodes").get("containerName").one_of(&names.unwrap_or_default());
    }
}
