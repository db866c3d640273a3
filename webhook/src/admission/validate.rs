//! Decides what to deny and what to warn of.

use std::cell::LazyCell;
use std::cmp::Reverse;

use seaworthy_document::{Node, Value as Scalar};
use seaworthy_policies::config::webhook::Mode;
use seaworthy_policies::{Finding, Severity};

use super::case::{Case, is_stamped_out};
use super::earlier::earlier_versions;
use super::review::Verdict;
use super::wording;

pub(super) fn decide(case: &Case<'_>) -> Verdict {
    if case.request.sub_resource == "scale" {
        return scale(case);
    }
    let object = match case.read(case.document) {
        Ok(object) if is_stamped_out(&object) => return Verdict::default(),
        Ok(object) => object,
        Err(problem) => return Verdict::warning(wording::unreadable(problem.as_ref())),
    };
    let context = case.context();
    let earlier = LazyCell::new(|| earlier_versions(case));
    let before = LazyCell::new(|| {
        let reviews = earlier.iter().flatten().flat_map(|version| context.review(version));
        reviews.collect::<Vec<_>>()
    });
    let alone = LazyCell::new(|| case.alone().check(&object));
    let across_objects = case.settings.config.webhook.deny_across_objects;

    let (mut denied, mut warned) = (Vec::new(), Vec::new());
    for finding in context.review(&object) {
        let is_ours = finding.object.id() == object.id();
        let is_new = || {
            earlier.is_some()
                && !has(&before, &finding)
                && (is_ours || !has(&context.check(finding.object), &finding))
        };
        let mode = case.mode_for(&finding);
        if mode == Mode::Off || !(is_ours || is_new()) {
            continue;
        }
        // An operator cannot read a denial and change its mind, so what it makes always passes.
        let deniable = finding.severity == Severity::Error
            && object.controller().is_none()
            && (across_objects || has(&alone, &finding))
            && is_new();
        let (action, list) = match (deniable, mode) {
            (true, Mode::Enforce) => ("denied", &mut denied),
            (true, _) => ("would_deny", &mut warned),
            (false, _) => ("warned", &mut warned),
        };
        case.gate.metrics.found(finding.rule.id(), action);
        list.push(finding);
    }
    Verdict { denial: wording::denial(&denied), ..warn(case, warned) }
}

/// A Scale has no template, so it is laid over the cached workload.
fn scale(case: &Case<'_>) -> Verdict {
    let request = case.request;
    let (group, plural) = (&request.resource.group, &request.resource.resource);
    let cached =
        case.cluster.and_then(|it| it.find(group, plural, &request.namespace, &request.name));
    let Some(workload) = cached else { return warn(case, Vec::new()) };
    let scaled = workload.scaled_to(replicas(case.document));
    let old = request.old_object().map(|old| workload.scaled_to(replicas(old.root())));
    let context = case.context();
    let before = context.review(old.as_ref().unwrap_or(workload));
    let mut warned = context.review(&scaled);
    warned.retain(|finding| case.mode_for(finding) != Mode::Off && !has(&before, finding));
    for finding in &warned {
        case.gate.metrics.found(finding.rule.id(), "warned");
    }
    warn(case, warned)
}

/// A Scale leaves out zero.
fn replicas(scale: Node<'_>) -> u32 {
    match scale.at("/spec/replicas").map(|count| count.value()) {
        Some(Scalar::Int(count)) => u32::try_from(count).unwrap_or_default(),
        _ => 0,
    }
}

fn warn(case: &Case<'_>, mut findings: Vec<Finding<'_>>) -> Verdict {
    let cache_is_behind = case.gate.cache.is_some() && case.cluster.is_none();
    if cache_is_behind {
        case.gate.metrics.judged_alone();
    }
    findings.sort_by_key(|finding| Reverse(finding.severity));
    let notice = cache_is_behind.then_some(wording::JUDGED_ALONE);
    let warnings = wording::fit(findings.iter().map(wording::warning), notice);
    Verdict { warnings, ..Verdict::default() }
}

/// Whether `findings` has this one, at least as severe.
fn has(findings: &[Finding<'_>], finding: &Finding<'_>) -> bool {
    findings.iter().any(|other| other.is_same(finding) && other.severity >= finding.severity)
}
