//! Whether a policy and its binding both match a request.

use super::request::Request;
use crate::Kind;
use crate::behavior::apiserver::schema;
use crate::model::{
    AdmissionPolicy, CompactString, Labels, MatchResources, NAMESPACE_NAME, Of, PolicyBinding,
    RuleWithOperations, Selector, is_placeholder,
};

/// From the weakest match to the strongest.
#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(super) enum Match {
    No,
    /// A rule names another version of the resource.
    OnceConverted,
    /// This continues the words "it depends on".
    Depends(String),
    Yes,
}

pub(super) fn matches(
    request: &Request<'_, '_>,
    policy: Of<'_, AdmissionPolicy>,
    binding: Of<'_, PolicyBinding>,
) -> Match {
    if policy.constraints.rules.is_empty() {
        return Match::No;
    }
    // The binding's version of the resource is not the one that expressions see.
    let of_binding = match match_rules(request, &binding.resources) {
        Match::OnceConverted => Match::Yes,
        other => other,
    };
    let mut weakest = match_rules(request, &policy.constraints).min(of_binding);
    for resources in [&policy.constraints, &binding.resources] {
        if weakest != Match::No {
            weakest = weakest.min(match_namespace(request, &resources.namespaces));
        }
        if weakest != Match::No && !resources.objects.is_empty() {
            let of_objects =
                request.labels().map(|labels| match_labels(&resources.objects, &labels));
            weakest = weakest.min(of_objects.max().unwrap_or(Match::No));
        }
    }
    weakest
}

fn match_rules(request: &Request<'_, '_>, resources: &MatchResources) -> Match {
    let best = |rules: &[RuleWithOperations]| {
        let all = rules.iter().map(|rule| match_rule(request, rule));
        all.filter(|it| *it == Match::Yes || !resources.is_exact).max().unwrap_or(Match::No)
    };
    match best(&resources.exclusions) {
        Match::No if resources.rules.is_empty() => Match::Yes,
        Match::No => best(&resources.rules),
        _ => Match::No,
    }
}

fn match_rule(request: &Request<'_, '_>, rule: &RuleWithOperations) -> Match {
    let id = request.scope.subject.id();
    let other_scope = if request.namespace.is_empty() { "Namespaced" } else { "Cluster" };
    let is_match = rule.covers(request.operation(), request.group, &request.resource)
        && rule.scope != other_scope
        && (rule.names.is_empty() || rule.names.iter().any(|name| name == id.name()));
    if !is_match {
        return Match::No;
    }
    if rule.covers_version(request.version) {
        return Match::Yes;
    }
    let is_served = |version: &CompactString| {
        let api_version = format!("{}/{version}", request.group);
        schema::is_served(
            api_version.trim_start_matches('/'),
            id.kind(),
            request.scope.context.version,
        )
    };
    let is_custom = schema::resource(id.api_version(), id.kind()).is_none();
    if is_custom || rule.versions.iter().any(is_served) { Match::OnceConverted } else { Match::No }
}

fn match_namespace(request: &Request<'_, '_>, selector: &Selector) -> Match {
    let subject = request.scope.subject;
    let (name, namespace) = match subject.kind {
        _ if selector.is_empty() => return Match::Yes,
        Kind::Namespace => (subject.id().name(), Some(subject)),
        _ if request.namespace.is_empty() => return Match::Yes,
        _ => (request.namespace, request.namespace_object()),
    };
    let written = namespace.iter().flat_map(|namespace| namespace.labels.iter());
    let labels: Labels = [(NAMESPACE_NAME, name)].into_iter().chain(written).collect();
    if namespace.is_some() {
        return match_labels(selector, &labels);
    }
    let (by_name, by_others): (Vec<_>, Vec<_>) =
        selector.0.iter().cloned().partition(|it| it.key == NAMESPACE_NAME);
    let of_name = match_labels(&Selector(by_name.into()), &labels);
    if by_others.is_empty() {
        return of_name;
    }
    of_name.min(Match::Depends(format!("the labels of Namespace {name}, which is not in view")))
}

fn match_labels(selector: &Selector, labels: &Labels) -> Match {
    let of_requirements = selector.0.iter().map(|requirement| {
        let value = labels.get(&requirement.key);
        let mut texts = requirement.values.iter().map(|it| it.as_str()).chain(value);
        if !requirement.values.is_empty() && texts.any(is_placeholder) {
            return Match::Depends("a placeholder".to_owned());
        }
        if requirement.accepts(value) { Match::Yes } else { Match::No }
    });
    of_requirements.min().unwrap_or(Match::Yes)
}
