//! ValidatingAdmissionPolicies: which of them see an object, and what they say of it.

mod compile;
mod matching;
mod params;
mod request;
mod validate;

use std::sync::Arc;

pub(crate) use compile::rejections;

use self::compile::CompiledPolicy;
use self::matching::Match;
use self::request::Request;
use crate::model::{Action, AdmissionPolicy, Of, PolicyBinding};
use crate::pointer::PointerBuf;
use crate::scope::Scope;
use crate::{Kind, Object};

/// What one binding makes of the subject.
pub(crate) struct Decision<'a> {
    pub(crate) policy: Of<'a, AdmissionPolicy>,
    pub(crate) binding: Of<'a, PolicyBinding>,
    pub(crate) action: Action,
    /// It is never empty.
    pub(crate) failures: Vec<PolicyFailure<'a>>,
}

pub(crate) struct PolicyFailure<'a> {
    /// The expression's place in the policy.
    pub(crate) pointer: PointerBuf,
    /// In the server's words.
    pub(crate) message: String,
    /// It gave an error, and not `false`.
    pub(crate) is_error: bool,
    pub(crate) params: Option<&'a Object>,
}

/// What could not be decided.
struct Doubt<'a> {
    source: &'a Object,
    pointer: PointerBuf,
    reason: String,
}

#[derive(Default)]
struct Evaluation<'a> {
    failures: Vec<PolicyFailure<'a>>,
    doubts: Vec<Doubt<'a>>,
    /// The binding's params are missing, which denies whatever its action.
    is_misconfigured: bool,
}

/// The bindings in view that the subject fails. The host is told of what cannot be decided.
pub(crate) fn decide<'a>(scope: &Scope<'a>) -> Vec<Decision<'a>> {
    let bindings = scope.all::<PolicyBinding>(Kind::ValidatingAdmissionPolicyBinding, "");
    let Some(host) = scope.context.host.filter(|_| !bindings.is_empty()) else { return Vec::new() };
    let Some(request) = Request::new(scope) else { return Vec::new() };
    let mut decisions = Vec::new();
    for binding in scope.until_stopped(bindings) {
        let policy = scope.find(Kind::ValidatingAdmissionPolicy, "", &binding.policy);
        let (Some(policy), Some(action)) = (policy.and_then(Object::downcast), binding.action)
        else {
            continue;
        };
        if !scope.is_meant_for(binding.object, scope.subject) {
            continue;
        }
        let Evaluation { failures, doubts, is_misconfigured } = evaluate(&request, policy, binding);
        for Doubt { source, pointer, reason } in doubts {
            host.report_unchecked(scope.subject, source, pointer.as_str(), &reason);
        }
        if !failures.is_empty() {
            let action = if is_misconfigured { Action::Deny } else { action };
            decisions.push(Decision { policy, binding, action, failures });
        }
    }
    decisions
}

fn evaluate<'a>(
    request: &Request<'_, 'a>,
    policy: Of<'a, AdmissionPolicy>,
    binding: Of<'a, PolicyBinding>,
) -> Evaluation<'a> {
    let mut evaluation = Evaluation::default();
    let matched = matching::matches(request, policy, binding);
    let doubt = |reason| Doubt {
        source: policy.object,
        pointer: crate::pointer::pointer!["spec", "matchConstraints"],
        reason,
    };
    match matched {
        Match::No => return evaluation,
        Match::OnceConverted => {
            let version = request.scope.subject.id().api_version();
            evaluation
                .doubts
                .push(doubt(format!("the server converts {version} to another version for it")));
            return evaluation;
        }
        Match::Yes | Match::Depends(_) => {}
    }
    let compiled: Arc<CompiledPolicy> = CompiledPolicy::of(request.scope, policy);
    for params in params::find(request, policy, binding, &mut evaluation) {
        validate::run(request, policy, &compiled, params, &mut evaluation);
    }
    // If the object passes anyway, it does not matter whether the policy sees it.
    if let Match::Depends(what) = matched
        && !evaluation.failures.is_empty()
    {
        evaluation.failures.clear();
        evaluation.doubts.push(doubt(format!("whether it applies depends on {what}")));
    }
    evaluation
}
