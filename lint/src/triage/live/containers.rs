//! Containers that cannot pull their image, run out of memory or keep exiting, by owner.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use seaworthy_document::Node;
use seaworthy_policies::diagnose::{Culprit, container_field};
use seaworthy_policies::{Object, ObjectId, Severity};
use serde_json::Value;

use super::{Inquiry, items_at, name_to_report, some_of, text_at, with_usual_fixes};
use crate::report::counted;

/// A kill within this time of a start is taken to be the startup peak.
const STARTUP: SignedDuration = SignedDuration::from_mins(5);
/// A container that has run for this long since a kill has recovered.
const RECOVERY: SignedDuration = SignedDuration::from_hours(1);
/// Each costs a request.
const MAX_EVENT_LOOKUPS: usize = 20;

pub(super) struct Ailment {
    container: String,
    symptom: Symptom,
    is_down: bool,
}

/// An owner, and each of its pods in which one container has one symptom.
type Cases<'a> = (&'a Object, Vec<(&'a ObjectId, &'a Ailment)>);

enum Symptom {
    Pull { image: String, message: String },
    Memory { limit: String, ran: Option<SignedDuration> },
    Exits { code: Option<i64> },
}

/// `None` for a pod with none.
pub(super) fn ailments(pod: Node<'_>) -> Option<Vec<Ailment>> {
    let statuses = items_at(pod, "/status/initContainerStatuses")
        .chain(items_at(pod, "/status/containerStatuses"));
    let ailments: Vec<Ailment> = statuses.filter_map(|status| ailment(pod, status)).collect();
    (!ailments.is_empty()).then_some(ailments)
}

fn ailment(pod: Node<'_>, status: Node<'_>) -> Option<Ailment> {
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
    Some(Ailment { container: name.to_owned(), symptom, is_down: !waiting.is_empty() })
}

impl Symptom {
    /// The most urgent is the least.
    fn rank(&self) -> u8 {
        match self {
            Self::Pull { .. } => 0,
            Self::Memory { ran: Some(ran), .. } if *ran <= STARTUP => 1,
            Self::Memory { .. } => 2,
            Self::Exits { .. } => 3,
        }
    }
}

pub(super) fn culprits(inquiry: &Inquiry, ailing: &[(ObjectId, Vec<Ailment>)]) -> Vec<Culprit> {
    let mut groups: BTreeMap<_, Cases> = BTreeMap::new();
    for (pod, ailments) in ailing {
        let Some(owner) = inquiry.owner_of(pod) else { continue };
        for ailment in ailments {
            let key = (ailment.symptom.rank(), name_to_report(owner), &ailment.container);
            groups.entry(key).or_insert((owner, Vec::new())).1.push((pod, ailment));
        }
    }
    let explain = |(position, (owner, cases)): (usize, Cases)| {
        let (pod, Ailment { container, symptom, .. }) = cases[0];
        let mut culprit = match symptom {
            Symptom::Pull { image, message } => {
                let answer = (position < MAX_EVENT_LOOKUPS)
                    .then(|| registry_answer(inquiry, pod, image))
                    .flatten();
                pull(inquiry, owner, container, image, answer.as_ref().unwrap_or(message))
            }
            Symptom::Memory { limit, ran } => memory(owner, container, limit, *ran),
            Symptom::Exits { code } => exits(owner, container, pod, *code),
        };
        if name_to_report(owner) != owner.id() {
            (culprit.object, culprit.pointer) = (name_to_report(owner).clone(), String::new());
        }
        if cases.iter().any(|(_, ailment)| ailment.is_down) {
            culprit.severity = Severity::Error;
        }
        let names = some_of(cases.iter().map(|(pod, _)| pod.name()));
        culprit.evidence.insert(0, format!("in {}: {names}", counted(cases.len(), "pod")));
        culprit
    };
    groups.into_values().enumerate().map(explain).collect()
}

/// During a back-off an older kubelet keeps the registry's answer only in an event. Events are a bonus: without
/// them the culprit is still named, with the kubelet's own message.
fn registry_answer(inquiry: &Inquiry, pod: &ObjectId, image: &str) -> Option<String> {
    let selector = format!("involvedObject.name={},reason=Failed", pod.name());
    let events: Value = inquiry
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

fn pull(inquiry: &Inquiry, owner: &Object, container: &str, image: &str, message: &str) -> Culprit {
    let cause = inquiry
        .recogniser
        .cause(&format!("ErrImagePull: {message}"))
        .map_or("image-pull-failing", |cause| cause.id);
    let mut culprit = Culprit::new(cause, owner.id(), container_field(owner, container, "/image"));
    culprit.message = format!("container {container} cannot pull {image}");
    culprit.evidence.extend((!message.is_empty()).then(|| format!("the kubelet says: {message}")));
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
    culprit.evidence.extend(ran.map(|ran| match ran <= STARTUP {
        true => "so soon after the start, the limit is probably under the startup peak".to_owned(),
        false => "so long after the start, look for a leak or a rise in load".to_owned(),
    }));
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
