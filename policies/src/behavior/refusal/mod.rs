//! Why admission refuses to create a pod whatever else runs, in the API server's words.

mod limit_range;
mod pod_security;

use super::admission::built_in_priority;
use super::pod_security::{Mode, Policy};
use super::quota::Charge;
use super::resources::Defaults;
use crate::model::{Of, Workload, is_placeholder};
use crate::pointer::{AsPointer, PointerBuf, pointer};
use crate::scope::Scope;
use crate::wording::list;
use crate::{Kind, Object, View};

#[derive(Clone)]
pub(crate) struct Refusal<'a> {
    /// What the server says after the pod's name, such as `is forbidden: ...`.
    pub(crate) words: String,
    pub(crate) object: &'a Object,
    pub(crate) pointer: PointerBuf,
    /// What is wrong with that field.
    pub(crate) cause: String,
    /// The object that the pod names and the cluster lacks, if that is the cause.
    pub(crate) absent: Option<(Kind, &'a str)>,
}

impl<'a> Refusal<'a> {
    pub(crate) fn forbidden(
        why: &str,
        object: &'a Object,
        pointer: impl AsPointer,
        cause: String,
    ) -> Self {
        let (words, pointer) = (format!("is forbidden: {why}"), pointer.as_pointer().to_buf());
        Self { words, object, pointer, cause, absent: None }
    }
}

/// The first refusal, in the order of the admission plugins. `charges` are the pod's.
pub(crate) fn refusal<'a>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
    charges: &[Charge<'a>],
) -> Option<Refusal<'a>> {
    let defaults = Defaults::of_workload(scope, workload.object);
    // A LimitRange that is out of sight may give the pods any amount that they lack.
    let knows_amounts = Defaults::are_known(scope);
    absent_reference(scope, workload)
        .or_else(|| limit_range::refusal(scope, workload, &defaults))
        .or_else(|| enforced_policy(scope, workload))
        .or_else(|| unset_amount(workload, charges, &defaults).filter(|_| knows_amounts))
}

/// The ServiceAccount and classes that the pod names and that are not in view, each with its field.
pub(crate) fn unseen_references<'a>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
) -> Vec<(Kind, &'a str, &'static str)> {
    let pod = &workload.spec.pod;
    let mut named = vec![
        (Kind::ServiceAccount, pod.service_account.as_str(), "serviceAccountName"),
        (Kind::PriorityClass, &pod.placement.priority_class, "priorityClassName"),
        (Kind::RuntimeClass, &pod.placement.runtime_class, "runtimeClassName"),
    ];
    named.retain(|&(kind, name, _)| {
        let is_built_in = kind == Kind::PriorityClass && built_in_priority(name).is_some();
        let namespace =
            if kind == Kind::ServiceAccount { workload.object.id().namespace() } else { "" };
        !name.is_empty() && !is_built_in && scope.find(kind, namespace, name).is_none()
    });
    named
}

fn absent_reference<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>) -> Option<Refusal<'a>> {
    let (kind, name, field) = unseen_references(scope, workload)
        .into_iter()
        .find(|(kind, name, _)| scope.view(*kind) == View::Complete && !is_placeholder(name))?;
    let why = match kind {
        Kind::ServiceAccount => format!(
            "error looking up service account {}/{name}: serviceaccount {name:?} not found",
            workload.object.id().namespace()
        ),
        Kind::PriorityClass => format!("no PriorityClass with name {name} was found"),
        _ => format!("pod rejected: RuntimeClass {name:?} not found"),
    };
    let (field, cause) =
        (workload.pod_spec_pointer(pointer![field]), format!("there is no {} {name}", kind.name()));
    let refusal = Refusal::forbidden(&why, workload.object, field, cause);
    Some(Refusal { absent: Some((kind, name)), ..refusal })
}

fn enforced_policy<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>) -> Option<Refusal<'a>> {
    let namespace = scope.find(Kind::Namespace, "", workload.object.id().namespace())?;
    let policy = Policy::of(namespace, Mode::Enforce, scope.context.version)?;
    let violations = policy.violations(&workload);
    let first = violations.first()?;
    let failures = pod_security::describe(&workload, &violations);
    let why = format!("violates PodSecurity {:?}: {failures}", policy.as_labelled());
    let cause = format!("it fails the check {}, which {} enforces", first.check, namespace.id());
    Some(Refusal::forbidden(&why, workload.object, &first.pointer, cause))
}

fn unset_amount<'a>(
    workload: Of<'a, Workload>,
    charges: &[Charge<'a>],
    defaults: &Defaults<'_>,
) -> Option<Refusal<'a>> {
    let all = charges.iter().map(|charge| (charge, charge.unset_in(workload, defaults)));
    let mut unset: Vec<_> = all.filter(|(_, containers)| !containers.is_empty()).collect();
    let quota = unset.first()?.0.quota;
    unset.retain(|(charge, _)| charge.quota.object.id() == quota.object.id());
    unset.sort_by_key(|(charge, _)| charge.name);
    let demands = unset.iter().map(|(charge, containers)| {
        let mut names: Vec<_> = containers.iter().map(|it| it.name.as_str()).collect();
        names.sort_unstable();
        format!("{} for: {}", charge.name, names.join(","))
    });
    let demands = demands.collect::<Vec<_>>().join("; ");
    let why = format!("failed quota: {}: must specify {demands}", quota.object.id().name());
    let names = list(unset.iter().map(|(charge, _)| charge.name));
    let field = workload.container_pointer(unset[0].1[0], "/resources");
    let cause = format!("{quota} makes every container set {names}");
    Some(Refusal::forbidden(&why, workload.object, field, cause))
}
