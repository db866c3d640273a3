//! A policy's expressions, parsed and checked against the names that each may use.

use std::sync::Arc;

use crate::KubeVersion;
use crate::behavior::apiserver::cel::{Declarations, Program, Rejection, Runaways};
use crate::model::{AdmissionPolicy, Of};
use crate::pointer::{PointerBuf, pointer};
use crate::scope::Scope;

pub(super) struct CompiledPolicy {
    pub(super) conditions: Vec<Arc<Program>>,
    pub(super) variables: Vec<Arc<Program>>,
    /// Each with its `messageExpression`, if it has one.
    pub(super) validations: Vec<(Arc<Program>, Option<Arc<Program>>)>,
    pub(super) rejections: Vec<(PointerBuf, Rejection)>,
    pub(super) runaways: Runaways,
}

/// The expressions for which a server refuses the policy itself, each with the cause.
pub(crate) fn rejections(
    scope: &Scope<'_>,
    policy: Of<'_, AdmissionPolicy>,
) -> Vec<(PointerBuf, String)> {
    let compiled = CompiledPolicy::of(scope, policy);
    let certain = compiled.rejections.iter().filter(|(_, rejection)| rejection.is_certain);
    certain.map(|(pointer, rejection)| (pointer.clone(), rejection.cause.clone())).collect()
}

impl CompiledPolicy {
    pub(super) fn of(scope: &Scope<'_>, policy: Of<'_, AdmissionPolicy>) -> Arc<Self> {
        // A policy that is stored already may use what is too new for one that is being created.
        let minor = scope.context.version.number() + u16::from(policy.object.stored);
        let compile = || (Self::new(&policy, KubeVersion::minor(minor)), 0);
        scope.shared(std::ptr::from_ref(policy.object), compile)
    }

    fn new(policy: &AdmissionPolicy, version: KubeVersion) -> Self {
        let mut rejections = Vec::new();
        let mut compile = |source: &str, pointer: PointerBuf, variables: Option<usize>| {
            let program = Program::compile(source);
            let mut names = vec!["object", "oldObject", "request", "namespaceObject", "authorizer"];
            names.extend(policy.param_kind.as_ref().map(|_| "params"));
            names.extend(variables.map(|_| "variables"));
            let earlier =
                policy.variables[..variables.unwrap_or(0)].iter().map(|it| it.name.as_str());
            let mut declarations = Declarations { version, names, variables: earlier.collect() };
            if program.is_untyped_field() && !pointer.as_str().starts_with("/spec/variables/") {
                let cause =
                    "is a field of no known type; compare it, or wrap it in string()".to_owned();
                rejections.push((pointer, Rejection { cause, is_certain: true }));
            } else if let Err(mut rejection) = declarations.check(&program) {
                // Another tool may yet fill the expression in.
                rejection.is_certain &=
                    !source.is_empty() && !source.contains("${") && !source.contains("{{");
                rejections.push((pointer, rejection));
            }
            program
        };
        let (mut conditions, mut variables, mut validations) = (Vec::new(), Vec::new(), Vec::new());
        for (at, condition) in policy.conditions.iter().enumerate() {
            let pointer = pointer!["spec", "matchConditions", at, "expression"];
            conditions.push(compile(&condition.expression, pointer, None));
        }
        for (at, variable) in policy.variables.iter().enumerate() {
            let pointer = pointer!["spec", "variables", at, "expression"];
            variables.push(compile(&variable.expression, pointer, Some(at)));
        }
        for (at, validation) in policy.validations.iter().enumerate() {
            let (field, all) =
                (|key| pointer!["spec", "validations", at, key], Some(variables.len()));
            let message = Some(&validation.message_expression).filter(|it| !it.is_empty());
            validations.push((
                compile(&validation.expression, field("expression"), all),
                message.map(|source| compile(source, field("messageExpression"), all)),
            ));
        }
        Self { conditions, variables, validations, rejections, runaways: Runaways::default() }
    }
}
