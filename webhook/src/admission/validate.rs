//! Decides what to deny and what to warn of.

use std::cell::LazyCell;
use std::cmp::Reverse;

use seaworthy_document::{Node, Value as Scalar};
use seaworthy_policies::config::webhook::Mode;
use seaworthy_policies::unstable::template_owner;
use seaworthy_policies::{Context, Finding, Object, Severity};

use super::earlier::{FindingSet, earlier_versions, may_be_unseen_rollback};
use super::fresh::FreshErrors;
use super::review::Review;
use super::wire::Verdict;
use super::wording;
use crate::history::{Basis, ScaledUp};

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
    // The object's own errors come first, so that running out of time cannot let them in. A brief
    // attempt that runs out is judged again anyway, and most objects have no errors to look up.
    let own = LazyCell::new(|| OwnErrors::of(review, &object));
    if !review.budget.is_brief() {
        LazyCell::force(&own);
    }
    let scaled_up = ScaledUp::of(&object);
    let (findings, fresh_across) = across_objects(review, &object, scaled_up.as_ref())
        .unwrap_or_else(|| (alone(review, &object, scaled_up.as_ref(), &own), None));

    // A controller cannot act on a denial and would only retry, so an object that has one is never
    // denied.
    let may_deny = LazyCell::new(|| object.controller().is_none() && !review.is_exempt());
    let may_be_rollback = LazyCell::new(|| may_be_unseen_rollback(review, &object));
    let (mut denied, mut warned, mut found) = (Vec::new(), Vec::new(), Vec::new());
    let mut notice = None;
    for finding in findings {
        let mode = review.mode_for(&finding);
        if mode == Mode::Off {
            continue;
        }
        let deniable = finding.severity == Severity::Error
            && *may_deny
            && (own.fresh.contains(&finding)
                || fresh_across.as_ref().is_some_and(|fresh| fresh.contains(&finding)));
        let (action, list) = match (deniable, mode) {
            (true, Mode::Enforce) if *may_be_rollback => {
                notice = Some(wording::REVISIONS_AWAITED);
                ("warned", &mut warned)
            }
            (true, Mode::Enforce) => ("denied", &mut denied),
            (true, _) => ("would_deny", &mut warned),
            (false, _) => ("warned", &mut warned),
        };
        found.push((finding.rule.id(), action));
        list.push(finding);
    }
    Verdict { denial: wording::denial(review, &denied), found, ..warn(review, warned, notice) }
}

/// The errors that the object shows by itself.
struct OwnErrors<'a> {
    findings: Vec<Finding<'a>>,
    fresh: FreshErrors,
}

impl<'a> OwnErrors<'a> {
    fn of(review: &Review<'a>, object: &'a Object) -> Self {
        let mut context = review.alone();
        context.min_severity = Severity::Error;
        let findings = context.check(object);
        let fresh = FreshErrors::among(&findings, review, object, context, Basis::Alone);
        Self { findings, fresh }
    }
}

/// The findings of the object by itself.
fn alone<'a>(
    review: &Review<'a>,
    object: &'a Object,
    scaled_up: Option<&'a ScaledUp>,
    own: &LazyCell<OwnErrors<'a>, impl FnOnce() -> OwnErrors<'a>>,
) -> Vec<Finding<'a>> {
    let mut findings = review.alone().check(object);
    if review.budget.alone().has_cut_short() {
        findings.retain(|finding| finding.severity < Severity::Error);
        findings.extend(own.findings.iter().cloned());
    }
    add_errors_once_scaled_up(&mut findings, scaled_up, review.alone());
    findings
}

/// The findings on the object among its neighbours, and those that it causes on them. With
/// `denyAcrossObjects` it also gives the fresh errors. It is `None` without a fresh cache, and if
/// time ran out.
fn across_objects<'a>(
    review: &Review<'a>,
    object: &'a Object,
    scaled_up: Option<&'a ScaledUp>,
) -> Option<(Vec<Finding<'a>>, Option<FreshErrors>)> {
    let context = review.across_objects()?;
    let mut findings = context.review(object);
    let is_on_neighbour = |finding: &Finding<'_>| finding.object.id() != object.id();
    if findings.iter().any(is_on_neighbour) {
        let earlier = earlier_versions(review);
        let mut before = FindingSet::default();
        for version in earlier.iter().flatten() {
            before.add(&context.review(version));
        }
        let mut checked = Vec::new();
        findings.retain(|finding| {
            if !is_on_neighbour(finding) {
                return true;
            }
            if !before.has(finding) && !checked.contains(&finding.object.id()) {
                checked.push(finding.object.id());
                before.add(&context.check(finding.object));
            }
            earlier.is_some() && !before.has(finding)
        });
    }
    let fresh = (review.settings.config.webhook.deny_across_objects)
        .then(|| FreshErrors::among(&findings, review, object, context, Basis::AcrossObjects));
    add_errors_once_scaled_up(&mut findings, scaled_up, context);
    (!review.budget.across().has_cut_short()).then_some((findings, fresh))
}

/// Scaling up is never denied, so an error must be pointed out while there are still no replicas.
fn add_errors_once_scaled_up<'a>(
    findings: &mut Vec<Finding<'a>>,
    scaled_up: Option<&'a ScaledUp>,
    context: Context<'a>,
) {
    let Some(scaled_up) = scaled_up else { return };
    let mut present = FindingSet::default();
    present.add(findings);
    for mut error in scaled_up.errors(context) {
        if !present.has(&error) {
            error.message.insert_str(0, "once it is scaled up, ");
            findings.push(error);
        }
    }
}

/// A Scale holds only a replica count, so the cached workload is judged as if it had that count.
fn scale(review: &Review<'_>) -> Verdict {
    let request = review.request;
    let (group, plural) = (&request.resource.group, &request.resource.resource);
    let cached =
        review.cluster.and_then(|it| it.find(group, plural, &request.namespace, &request.name));
    let Some((workload, context)) = cached.zip(review.across_objects()) else {
        return warn(review, Vec::new(), None);
    };
    let scaled = workload.scaled_to(replicas(review.document));
    let old = request.old_object().map(|old| workload.scaled_to(replicas(old.root())));
    let mut before = FindingSet::default();
    before.add(&context.review(old.as_ref().unwrap_or(workload)));
    let mut warned = context.review(&scaled);
    warned.retain(|finding| review.mode_for(finding) != Mode::Off && !before.has(finding));
    let found = warned.iter().map(|finding| (finding.rule.id(), "warned")).collect();
    Verdict { found, ..warn(review, warned, None) }
}

/// The API server leaves `replicas` out of a Scale when it is zero.
fn replicas(scale: Node<'_>) -> u32 {
    match scale.at("/spec/replicas").map(|count| count.value()) {
        Some(Scalar::Int(count)) => u32::try_from(count).unwrap_or_default(),
        _ => 0,
    }
}

fn warn(
    review: &Review<'_>,
    mut findings: Vec<Finding<'_>>,
    notice: Option<&'static str>,
) -> Verdict {
    let cache_is_behind = review.reviewer.cache.is_some() && review.cluster.is_none();
    findings.sort_by_key(|finding| Reverse(finding.severity));
    let notices = [
        cache_is_behind.then_some(wording::JUDGED_ALONE),
        wording::cut_short(review.budget),
        notice,
    ];
    let warnings =
        wording::fit(findings.iter().map(wording::warning), notices.into_iter().flatten());
    Verdict { warnings, judged_alone: cache_is_behind, ..Verdict::default() }
}
