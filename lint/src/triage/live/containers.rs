//! Containers that cannot pull their image, cannot be made, run out of memory or keep exiting, by owner.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use seaworthy_document::Node;
use seaworthy_document::unstable::text_at;
use seaworthy_policies::diagnose::{Culprit, container_field};
use seaworthy_policies::{Object, ObjectId, Severity};
use serde_json::Value;

use super::fields::items_at;
use super::reporting::{LiveCluster, cause_of, name_to_report, some_of, with_usual_fixes};
use crate::report::counted;

/// A kill within this time of a start is taken to be the startup peak.
const STARTUP: SignedDuration = SignedDuration::from_mins(5);
/// A container that has run for this long since a kill has recovered.
const RECOVERY: SignedDuration = SignedDuration::from_hours(1);
/// Looking up a pod's events takes a request, so it is done for only this many culprits.
const MAX_EVENT_LOOKUPS: usize = 20;

pub(super) struct ContainerProblem {
    container: String,
    symptom: Symptom,
    is_down: bool,
}

/// An owner, and each of its pods in which one container has one symptom.
type AffectedPods<'a> = (&'a Object, Vec<(&'a ObjectId, &'a ContainerProblem)>);

enum Symptom {
    Pull { image: String, message: String },
    Unmade { message: String },
    Memory { limit: String, ran: Option<SignedDuration> },
    Exits { code: Option<i64> },
}

/// The problems of a pod's containers, or `None` if it has none.
pub(super) fn problems(pod: Node<'_>) -> Option<Vec<ContainerProblem>> {
    let statuses = items_at(pod, "/status/initContainerStatuses")
        .chain(items_at(pod, "/status/containerStatuses"));
    let problems: Vec<ContainerProblem> =
        statuses.filter_map(|status| problem(pod, status)).collect();
    (!problems.is_empty()).then_some(problems)
}

fn problem(pod: Node<'_>, status: Node<'_>) -> Option<ContainerProblem> {
    let waiting = text_at(status, "/state/waiting/reason");
    let last_run = status.at("/state/terminated").or_else(|| status.at("/lastState/terminated"));
    let time = |field| text_at(last_run?, field).parse::<Timestamp>().ok();
    let name = text_at(status, "/name");
    let specified = |pointer| {
        let mut containers =
            items_at(pod, "/spec/containers").chain(items_at(pod, "/spec/initContainers"));
        let container = containers.find(|container| text_at(*container, "/name") == name);
        container.map_or("", |container| text_at(container, pointer)).to_owned()
    };
    let is_looping = waiting == "CrashLoopBackOff";
    let is_recent =
        || time("/finishedAt").is_none_or(|end| Timestamp::now().duration_since(end) < RECOVERY);
    let symptom = if matches!(waiting, "ImagePullBackOff" | "ErrImagePull") {
        Symptom::Pull {
            image: specified("/image"),
            message: text_at(status, "/state/waiting/message").to_owned(),
        }
    } else if matches!(
        waiting,
        "CreateContainerConfigError" | "CreateContainerError" | "RunContainerError"
    ) {
        Symptom::Unmade { message: text_at(status, "/state/waiting/message").to_owned() }
    } else if last_run.is_some_and(|run| text_at(run, "/reason") == "OOMKilled")
        && (is_looping || is_recent())
    {
        let ran = time("/finishedAt")
            .zip(time("/startedAt"))
            .map(|(end, start)| end.duration_since(start));
        Symptom::Memory {
            limit: specified("/resources/limits/memory"),
            ran: ran.filter(|ran| !ran.is_negative()),
        }
    } else if is_looping {
        Symptom::Exits { code: last_run.and_then(|run| run.get("exitCode")?.to_json().as_i64()) }
    } else {
        return None;
    };
    Some(ContainerProblem { container: name.to_owned(), symptom, is_down: !waiting.is_empty() })
}

impl Symptom {
    /// Culprits are listed by this number, lowest first.
    fn rank(&self) -> u8 {
        match self {
            Self::Pull { .. } => 0,
            Self::Unmade { .. } => 1,
            Self::Memory { ran: Some(ran), .. } if *ran <= STARTUP => 2,
            Self::Memory { .. } => 3,
            Self::Exits { .. } => 4,
        }
    }
}

pub(super) fn culprits(
    cluster: &LiveCluster,
    pods_with_problems: &[(ObjectId, Vec<ContainerProblem>)],
) -> Vec<Culprit> {
    let mut groups: BTreeMap<_, AffectedPods> = BTreeMap::new();
    for (pod, problems) in pods_with_problems {
        let Some(owner) = cluster.owner_of(pod) else { continue };
        for problem in problems {
            let key = (problem.symptom.rank(), name_to_report(owner), &problem.container);
            groups.entry(key).or_insert((owner, Vec::new())).1.push((pod, problem));
        }
    }
    let explain = |(position, (owner, affected)): (usize, AffectedPods)| {
        let (pod, ContainerProblem { container, symptom, .. }) = affected[0];
        let mut culprit = match symptom {
            Symptom::Pull { image, message } => {
                let answer = if position < MAX_EVENT_LOOKUPS {
                    registry_answer(cluster, pod, image)
                } else {
                    None
                };
                pull(owner, container, image, answer.as_ref().unwrap_or(message))
            }
            Symptom::Unmade { message } => unmade(owner, container, message),
            Symptom::Memory { limit, ran } => memory(owner, container, limit, *ran),
            Symptom::Exits { code } => exits(owner, container, pod, *code),
        };
        if name_to_report(owner) != owner.id() {
            (culprit.object, culprit.pointer) = (name_to_report(owner).clone(), String::new());
        }
        if affected.iter().any(|(_, problem)| problem.is_down) {
            culprit.severity = Severity::Error;
        }
        let names = some_of(affected.iter().map(|(pod, _)| pod.name()));
        culprit.evidence.insert(0, format!("in {}: {names}", counted(affected.len(), "pod")));
        culprit
    };
    groups.into_values().enumerate().map(explain).collect()
}

/// The registry's answer to the last failed pull. During a back-off, an older kubelet keeps it only
/// in an event. If events cannot be read, the caller uses the kubelet's own message.
fn registry_answer(cluster: &LiveCluster, pod: &ObjectId, image: &str) -> Option<String> {
    let selector = format!("involvedObject.name={},reason=Failed", pod.name());
    let events: Value = cluster
        .session
        .json(&format!(
            "/api/v1/namespaces/{}/events?limit=100&fieldSelector={selector}",
            pod.namespace()
        ))
        .ok()?;
    let opening = format!("Failed to pull image {image:?}");
    let answers = events["items"]
        .as_array()?
        .iter()
        .filter_map(|event| Some((event["lastTimestamp"].as_str(), event["message"].as_str()?)));
    answers
        .filter(|(_, message)| message.starts_with(&opening))
        .max()
        .map(|(_, message)| message.to_owned())
}

fn pull(owner: &Object, container: &str, image: &str, message: &str) -> Culprit {
    let cause = cause_of(&format!("ErrImagePull: {message}"), "image-pull-failing");
    let mut culprit = Culprit::new(cause, owner.id(), container_field(owner, container, "/image"));
    culprit.message = format!("container {container} cannot pull {image}");
    if !message.is_empty() {
        culprit.evidence.push(format!("the kubelet says: {message}"));
    }
    with_usual_fixes(culprit)
}

fn unmade(owner: &Object, container: &str, message: &str) -> Culprit {
    let cause = cause_of(message, "container-not-made");
    let mut culprit = Culprit::new(cause, owner.id(), container_field(owner, container, ""));
    culprit.message = format!("container {container} cannot be started");
    culprit.evidence.push(format!("the kubelet says: {message}"));
    with_usual_fixes(culprit)
}

fn memory(owner: &Object, container: &str, limit: &str, ran: Option<SignedDuration>) -> Culprit {
    let mut culprit = Culprit::new(
        "oom-killed",
        owner.id(),
        container_field(owner, container, "/resources/limits/memory"),
    );
    let when = ran.map(|ran| format!(" {ran:#} after it started")).unwrap_or_default();
    let bound = if limit.is_empty() {
        "no memory limit".to_owned()
    } else {
        format!("a memory limit of {limit}")
    };
    culprit.message = format!("container {container} was OOMKilled{when}, with {bound}");
    if limit.is_empty() {
        culprit.help.push(
            "the node or the pod as a whole ran out: request the memory that it really uses"
                .to_owned(),
        );
        return culprit;
    }
    if let Some(ran) = ran {
        let hint = if ran <= STARTUP {
            "so soon after the start, the limit is probably under the startup peak"
        } else {
            "so long after the start, look for a leak or a rise in load"
        };
        culprit.evidence.push(hint.to_owned());
    }
    with_usual_fixes(culprit)
}

fn exits(owner: &Object, container: &str, pod: &ObjectId, code: Option<i64>) -> Culprit {
    let mut culprit = Culprit::new("crash-loop", owner.id(), container_field(owner, container, ""));
    let last = code.map(|code| format!(", last with exit code {code}")).unwrap_or_default();
    culprit.message = format!("container {container} keeps exiting{last}");
    let command =
        format!("kubectl logs {} -n {} -c {container} --previous", pod.name(), pod.namespace());
    culprit.help.push(format!("repair what its last run reports: {command}"));
    culprit
}
