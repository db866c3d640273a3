//! Decides what to deny and what to warn of.

use std::cell::LazyCell;
use std::cmp::Reverse;

use seaworthy_document::{Node, Value as Scalar};
use seaworthy_policies::config::webhook::Mode;
use seaworthy_policies::unstable::template_owner;
use seaworthy_policies::{Finding, Severity};

use super::earlier::earlier_versions;
use super::review::Review;
use super::wire::Verdict;
use super::wording;

pub(super) fn decide(review: &Review<'_>) -> Verdict {
    if review.request.sub_resource == "scale" {
        return scale(review);
    }
    let object = match review.read(review.document) {
        // The template that it was made from was judged when its owner was admitted.
        Ok(object) if template_owner(&object).is_some() => return Verdict::default(),
        Ok(object) => object,
        Err(problem) => return Verdict::warning(wording::unreadable(problem.as_ref())),
    };
    let context = review.context();
    let earlier = LazyCell::new(|| earlier_versions(review));
    let before = LazyCell::new(|| {
        let reviews = earlier.iter().flatten().flat_map(|version| context.review(version));
        reviews.collect::<Vec<_>>()
    });
    let alone = LazyCell::new(|| review.alone().check(&object));
    let across_objects = review.settings.config.webhook.deny_across_objects;

    let (mut denied, mut warned, mut found) = (Vec::new(), Vec::new(), Vec::new());
    for finding in context.review(&object) {
        let is_on_this_object = finding.object.id() == object.id();
        let is_new = || {
            earlier.is_some()
                && !has(&before, &finding)
                && (is_on_this_object || !has(&context.check(finding.object), &finding))
        };
        let mode = review.mode_for(&finding);
        if mode == Mode::Off || !(is_on_this_object || is_new()) {
            continue;
        }
        // A controller cannot act on a denial and would only retry, so an object that has one is
        // never denied.
        let deniable = finding.severity == Severity::Error
            && object.controller().is_none()
            && (across_objects || has(&alone, &finding))
            && is_new();
        let (action, list) = match (deniable, mode) {
            (true, Mode::Enforce) => ("denied", &mut denied),
            (true, _) => ("would_deny", &mut warned),
            (false, _) => ("warned", &mut warned),
        };
        found.push((finding.rule.id(), action));
        list.push(finding);
    }
    Verdict { denial: wording::denial(&denied), found, ..warn(review, warned) }
}

/// A Scale holds only a replica count, so the cached workload is judged as if it had that count.
fn scale(review: &Review<'_>) -> Verdict {
    let request = review.request;
    let (group, plural) = (&request.resource.group, &request.resource.resource);
    let cached =
        review.cluster.and_then(|it| it.find(group, plural, &request.namespace, &request.name));
    let Some(workload) = cached else { return warn(review, Vec::new()) };
    let scaled = workload.scaled_to(replicas(review.document));
    let old = request.old_object().map(|old| workload.scaled_to(replicas(old.root())));
    let context = review.context();
    let before = context.review(old.as_ref().unwrap_or(workload));
    let mut warned = context.review(&scaled);
    warned.retain(|finding| review.mode_for(finding) != Mode::Off && !has(&before, finding));
    let found = warned.iter().map(|finding| (finding.rule.id(), "warned")).collect();
    Verdict { found, ..warn(review, warned) }
}

/// The API server leaves `replicas` out of a Scale when it is zero.
fn replicas(scale: Node<'_>) -> u32 {
    match scale.at("/spec/replicas").map(|count| count.value()) {
        Some(Scalar::Int(count)) => u32::try_from(count).unwrap_or_default(),
        _ => 0,
    }
}

fn warn(review: &Review<'_>, mut findings: Vec<Finding<'_>>) -> Verdict {
    let cache_is_behind = review.reviewer.cache.is_some() && review.cluster.is_none();
    findings.sort_by_key(|finding| Reverse(finding.severity));
    let notice = cache_is_behind.then_some(wording::JUDGED_ALONE);
    let warnings = wording::fit(findings.iter().map(wording::warning), notice);
    Verdict { warnings, judged_alone: cache_is_behind, ..Verdict::default() }
}

/// Whether `findings` has this one, at least as severe.
fn has(findings: &[Finding<'_>], finding: &Finding<'_>) -> bool {
    findings.iter().any(|other| other.is_same(finding) && other.severity >= finding.severity)
}
