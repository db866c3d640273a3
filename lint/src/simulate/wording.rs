//! What the terminal and the page both say, and how both shorten a long report.

use seaworthy_policies::simulate::{NodeStatus, Outcome, PodView, Report, Step};

use super::workloads::Workload;
use crate::report::counted;

pub(super) const NO_REMEDY: &str = "None of the changes that were tried makes it pass.";

/// One sentence on what the outcome means.
pub(super) fn meaning(report: &Report) -> String {
    let pending = match (report.pending, report.missing) {
        (pending, 0) => format!("{} Pending", counted(pending, "pod")),
        (0, missing) => format!("{} missing", counted(missing, "pod")),
        (pending, missing) => format!("{} Pending and {missing} missing", counted(pending, "pod")),
    };
    match report.outcome {
        Outcome::Schedules => "Every pod finds a node.".to_owned(),
        Outcome::Recovers => "Every replacement finds a node.".to_owned(),
        Outcome::Completes if !report.nodes.is_empty() => {
            let removable = report.nodes.iter().filter(|node| node.removable).count();
            format!(
                "No pod holds an underused node. Removable: {removable} of {}.",
                report.nodes.len()
            )
        }
        Outcome::Completes if report.pending + report.missing == 0 => {
            "It finishes with every pod placed.".to_owned()
        }
        Outcome::Completes | Outcome::CompletesPending => {
            format!("It finishes, but leaves {pending}.")
        }
        Outcome::Pending => format!("It leaves {pending}."),
        Outcome::Stalls => "The rollout never finishes.".to_owned(),
        Outcome::Blocked429 => "A disruption budget refuses an eviction, for good.".to_owned(),
        Outcome::Error500 => {
            "A pod under several disruption budgets can never be evicted.".to_owned()
        }
        Outcome::Blocked => {
            let held = report.nodes.iter().filter(|node| node.pod.is_some()).count();
            format!("Pods hold {}.", counted(held, "underused node"))
        }
        _ if is_about_unseen_volume(report) => {
            "It rests on where a volume is, which is not in view. A run that fails is shown."
                .to_owned()
        }
        _ => "The scheduler's tie-breaks, or timing, decide. A run that fails is shown.".to_owned(),
    }
}

fn is_about_unseen_volume(report: &Report) -> bool {
    report.steps.iter().flat_map(|step| &step.details).any(|it| it.contains(": this holds if "))
}

/// Names the workloads that are left with no ready pod, if any are.
pub(super) fn outages(workloads: &[Workload<'_>]) -> Option<String> {
    const MOST_NAMED: usize = 8;
    let down: Vec<_> = workloads.iter().filter(|it| it.has_outage()).collect();
    let names: Vec<_> = down.iter().take(MOST_NAMED).map(|it| it.object.to_string()).collect();
    let more = match down.len() - names.len() {
        0 => String::new(),
        more => format!(" and {more} more"),
    };
    (!down.is_empty()).then(|| format!("Left with no ready pod: {}{more}.", names.join(", ")))
}

/// `The same in all 200 runs.`, or each result with its count.
pub(super) fn runs(report: &Report) -> String {
    let total: usize = report.tried.iter().map(|tried| tried.runs).sum();
    if report.tried.len() == 1 {
        return format!("The same in all {total} runs.");
    }
    let results = report.tried.iter().map(|tried| {
        let counts = match (tried.pending, tried.missing) {
            (0, 0) => String::new(),
            (pending, 0) => format!(" with {pending} Pending"),
            (pending, missing) => format!(" with {pending} Pending and {missing} missing"),
        };
        format!("{}{counts} in {}", tried.outcome, tried.runs)
    });
    format!("Of {total} runs: {}.", results.collect::<Vec<_>>().join(", "))
}

pub(super) fn node_status(status: NodeStatus) -> &'static str {
    match status {
        NodeStatus::Cordoned => "cordoned",
        NodeStatus::Down => "down",
        _ => "",
    }
}

pub(super) fn by_workload(pods: &[PodView]) -> impl Iterator<Item = &[PodView]> {
    pods.chunk_by(|left, right| {
        left.workload == right.workload && left.namespace == right.namespace
    })
}

pub(super) enum Line<'a> {
    /// A step with its number, counted from 1.
    Step(usize, &'a Step),
    /// The number of steps that are left out at this point.
    Gap(usize),
}

/// The first and last `edge` steps that went well, and the first `2 * edge` that are stuck.
/// A scale-down has a step for each node, and keeps them all.
pub(super) fn abridged(report: &Report, edge: usize) -> Vec<Line<'_>> {
    let steps = &report.steps;
    let edge = if report.nodes.is_empty() { edge } else { steps.len() };
    let not_stuck = steps.iter().filter(|step| !step.stuck).count();
    let (mut lines, mut seen) = (Vec::new(), [0, 0]);
    for (at, step) in steps.iter().enumerate() {
        let seen = &mut seen[usize::from(step.stuck)];
        *seen += 1;
        let is_shown =
            if step.stuck { *seen <= 2 * edge } else { *seen <= edge || *seen + edge > not_stuck };
        match lines.last_mut() {
            _ if is_shown => lines.push(Line::Step(at + 1, step)),
            Some(Line::Gap(skipped)) => *skipped += 1,
            _ => lines.push(Line::Gap(1)),
        }
    }
    lines
}
