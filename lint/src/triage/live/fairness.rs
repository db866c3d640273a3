//! The priority levels that reject requests, and whether the cause lies with their clients or with
//! the control plane.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::thread;
use std::time::Duration;

use seaworthy_document::Node;
use seaworthy_document::unstable::text_at;
use seaworthy_policies::diagnose::Culprit;
use seaworthy_policies::{ObjectId, Severity};

use super::fields::items_at;
use super::reporting::some_of;
use super::server_state::{FlowControlMetrics, columns};
use crate::cluster::Session;
use crate::report::counted;
use crate::triage::causes::FAIRNESS_REJECTED;

const LEVELS: &str = "/debug/api_priority_and_fairness/dump_priority_levels";
const REQUESTS: &str = "/debug/api_priority_and_fairness/dump_requests?includeRequestDetails=1";
const LEVEL_KIND: &str = "PriorityLevelConfiguration";
/// The counters run from the server's start, so they are read twice, this far apart, to tell what
/// is being rejected now.
const SAMPLE_INTERVAL: Duration = Duration::from_secs(2);

/// A flow schema or a priority level.
pub(super) struct FlowObject {
    pub(super) uid: String,
    /// Whom a schema matches.
    subjects: Vec<String>,
}

impl FlowObject {
    pub(super) fn read(root: Node<'_>) -> Self {
        let subjects = items_at(root, "/spec/rules")
            .flat_map(|rule| items_at(rule, "/subjects"))
            .map(|subject| {
                let text = |pointer| text_at(subject, pointer);
                match text("/kind") {
                    "User" => format!("User {}", text("/user/name")),
                    "Group" => format!("Group {}", text("/group/name")),
                    kind => format!(
                        "{kind} {}/{}",
                        text("/serviceAccount/namespace"),
                        text("/serviceAccount/name")
                    ),
                }
            });
        Self { uid: text_at(root, "/metadata/uid").to_owned(), subjects: subjects.collect() }
    }
}

struct PriorityLevel<'a> {
    name: &'a str,
    /// By schema and reason.
    rejected: &'a BTreeMap<(String, String), u64>,
    seats: Option<u64>,
    /// How many were rejected between the two reads of the counters.
    rise: Option<u64>,
}

impl PriorityLevel<'_> {
    fn total(&self) -> u64 {
        self.rejected.values().sum()
    }

    fn is_rejecting(&self) -> bool {
        self.rise.is_some_and(|rise| rise > 0)
    }
}

/// One culprit for each level that has rejected anything. A level that rejects now is an error. One
/// that did so earlier is a note, or a warning if `was_rejected` says that the user's text shows a
/// rejection.
pub(super) fn culprits(
    session: &Session,
    objects: &[(ObjectId, FlowObject)],
    was_rejected: bool,
    notices: &mut Vec<String>,
) -> Vec<Culprit> {
    let mut fetch = |path: &str, consequence: &str| {
        let notice =
            |failure| notices.push(format!("cannot read {path}: {failure}, so {consequence}"));
        session.text(path).map_err(notice).ok()
    };
    let Some(earlier) = fetch("/metrics", "flow control was not checked")
        .map(|text| FlowControlMetrics::read(&text))
    else {
        return Vec::new();
    };
    if earlier.rejected.is_empty() {
        if was_rejected {
            let notice = "this API server has rejected nothing since it started: the 429 is \
                          older, or came from another replica";
            notices.push(notice.to_owned());
        }
        return Vec::new();
    }
    thread::sleep(SAMPLE_INTERVAL);
    let later = fetch("/metrics", "rejections were counted only once")
        .map(|text| FlowControlMetrics::read(&text));
    let loads = fetch(LEVELS, "the levels' present load is unknown").unwrap_or_default();
    let requests = fetch(REQUESTS, "the levels' present callers are unknown").unwrap_or_default();

    let latest = later.as_ref().filter(|later| later.rise_since(&earlier, "").is_some());
    let metrics = latest.unwrap_or(&earlier);
    let level = |(name, rejected): (_, _)| {
        let name: &str = String::as_str(name);
        PriorityLevel {
            name,
            rejected,
            seats: metrics.seats.get(name).copied(),
            rise: latest.and_then(|later| later.rise_since(&earlier, name)),
        }
    };
    let mut levels: Vec<PriorityLevel> = metrics.rejected.iter().map(level).collect();
    levels.sort_by_key(|level| Reverse((level.rise, level.total())));
    let explain = |level: &PriorityLevel| {
        let mut culprit = describe(level, objects);
        culprit
            .evidence
            .extend(present_load(level, &loads).into_iter().chain(callers(level, &requests)));
        culprit.help = advice(level, &levels);
        culprit.severity = match (level.is_rejecting(), was_rejected) {
            (true, _) => Severity::Error,
            (false, true) => Severity::Warning,
            (false, false) => Severity::Note,
        };
        culprit
    };
    levels.iter().map(explain).collect()
}

/// What a reason means, and the level's field that decides it.
fn read_reason(reason: &str) -> (&'static str, &'static str) {
    match reason {
        "concurrency-limit" => {
            ("no seat was free, and the level does not queue", "/spec/limited/limitResponse/type")
        }
        "queue-full" => {
            ("the flow's queue was full", "/spec/limited/limitResponse/queuing/queueLengthLimit")
        }
        "time-out" => ("it waited too long in a queue", "/spec/limited/nominalConcurrencyShares"),
        _ => ("it left the queue unserved", "/spec/limited/nominalConcurrencyShares"),
    }
}

fn describe(level: &PriorityLevel, objects: &[(ObjectId, FlowObject)]) -> Culprit {
    let find = |kind, name| objects.iter().find(|(id, _)| id.kind() == kind && id.name() == name);
    let unseen = ObjectId::new("flowcontrol.apiserver.k8s.io/v1", LEVEL_KIND, "", level.name);
    let mut rejected: Vec<_> = level.rejected.iter().collect();
    rejected.sort_by_key(|(_, count)| Reverse(**count));
    let pointer = rejected.first().map_or("", |((_, reason), _)| read_reason(reason).1);
    let mut culprit = Culprit::new(
        FAIRNESS_REJECTED,
        find(LEVEL_KIND, level.name).map_or(&unseen, |(id, _)| id),
        pointer,
    );
    let lately = level
        .rise
        .map(|rise| format!(", {rise} of them in the last {} seconds", SAMPLE_INTERVAL.as_secs()));
    culprit.message = format!(
        "priority level {} has rejected {} since this API server started{}",
        level.name,
        counted(level.total() as usize, "request"),
        lately.unwrap_or_default(),
    );
    for ((schema, reason), count) in rejected {
        let subjects = find("FlowSchema", schema)
            .map(|(_, object)| some_of(object.subjects.iter().map(String::as_str)));
        let subjects = subjects.map(|subjects| format!(" ({subjects})")).unwrap_or_default();
        culprit.evidence.push(format!(
            "{count} from schema {schema}{subjects}, for {reason}: {}",
            read_reason(reason).0
        ));
    }
    culprit
}

fn present_load(level: &PriorityLevel, table: &str) -> Option<String> {
    let mut rows = columns(table, ["PriorityLevelName", "ExecutingRequests", "WaitingRequests"]);
    let [_, executing, waiting] = rows.find(|[name, ..]| *name == level.name)?;
    let seats = level
        .seats
        .map(|seats| format!(", with {}", counted(seats as usize, "nominal seat")))
        .unwrap_or_default();
    Some(format!("now {executing} executing and {waiting} waiting{seats}"))
}

fn callers(level: &PriorityLevel, table: &str) -> Option<String> {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for [name, user, verb, path] in
        columns(table, ["PriorityLevelName", "UserName", "Verb", "APIPath"])
    {
        if name == level.name && !user.is_empty() && !path.starts_with("/debug/") {
            *counts.entry(format!("{user} {verb} {path}")).or_default() += 1;
        }
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| Reverse(*count));
    let callers: Vec<String> =
        counts.into_iter().map(|(call, count)| format!("{call} ({count})")).collect();
    (!callers.is_empty())
        .then(|| format!("calling now: {}", some_of(callers.iter().map(String::as_str))))
}

fn advice(level: &PriorityLevel, levels: &[PriorityLevel]) -> Vec<String> {
    const CLIENTS: &str = "call less, or give the flow its own level or more shares";
    const CAPACITY: &str =
        "check the API server's and etcd's latency, then enlarge the control plane";
    let rejecting: Vec<&str> =
        levels.iter().filter(|level| level.is_rejecting()).map(|level| level.name).collect();
    match (level.is_rejecting(), rejecting.len(), levels.len()) {
        (true, 2.., _) => {
            let names = some_of(rejecting.into_iter());
            vec![format!(
                "several levels are rejecting at once ({names}), which points at the control \
                 plane's capacity: {CAPACITY}"
            )]
        }
        (true, ..) | (false, _, 1) => {
            vec![format!("this level alone rejects, which points at its clients: {CLIENTS}")]
        }
        (false, ..) => vec![
            format!("if it rejected alone, that points at its clients: {CLIENTS}"),
            format!(
                "other levels have rejected too; if at the same time, that points at the control \
                 plane's capacity: {CAPACITY}"
            ),
        ],
    }
}
