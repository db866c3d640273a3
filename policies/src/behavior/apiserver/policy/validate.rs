//! Runs one policy once: its match conditions, and then its validations.

use super::compile::CompiledPolicy;
use super::params::Params;
use super::request::Request;
use super::{Doubt, Evaluation, PolicyFailure};
use crate::behavior::apiserver::cel::{Activation, Failure, Program, Value, message_of};
use crate::model::{AdmissionPolicy, Of};
use crate::pointer::{PointerBuf, pointer};

struct Run<'r, 'a> {
    policy: Of<'a, AdmissionPolicy>,
    compiled: &'r CompiledPolicy,
    params: Params<'a>,
    evaluation: &'r mut Evaluation<'a>,
}

pub(super) fn run<'a>(
    request: &Request<'_, 'a>,
    policy: Of<'a, AdmissionPolicy>,
    compiled: &CompiledPolicy,
    params: Params<'a>,
    evaluation: &mut Evaluation<'a>,
) {
    let Some(values) = request.values() else { return };
    let activation = |has_namespace: bool| {
        let mut names = values.to_vec();
        names.push(("params", params.value.clone()));
        names.extend((!has_namespace).then_some(("namespaceObject", Value::Null)));
        let mut activation = Activation::new(names);
        compiled.runaways.limit(&mut activation);
        activation
    };
    let (of_conditions, of_validations) = (activation(false), activation(true));
    let mut run = Run { policy, compiled, params, evaluation };
    if let Some((pointer, rejection)) = compiled.rejections.first() {
        return run.doubt(pointer.clone(), format!("the expression {}", rejection.cause));
    }

    let mut undecided = Vec::new();
    if !run.test_conditions(of_conditions, &mut undecided) {
        return;
    }
    let earlier = run.evaluation.failures.len();
    run.validate(of_validations);
    // If the object passes anyway, it does not matter whether the conditions hold.
    if !undecided.is_empty() && run.evaluation.failures.len() > earlier {
        run.evaluation.failures.truncate(earlier);
        for (pointer, failure) in undecided {
            run.record(pointer, "", failure);
        }
    }
}

impl<'r, 'a: 'r> Run<'r, 'a> {
    /// Whether the validations may be run.
    fn test_conditions(
        &mut self,
        mut activation: Activation<'r>,
        undecided: &mut Vec<(PointerBuf, Failure)>,
    ) -> bool {
        let mut failed = None;
        for (at, program) in self.compiled.conditions.iter().enumerate() {
            let pointer = pointer!["spec", "matchConditions", at, "expression"];
            match activation.run_test(program) {
                Ok(true) => {}
                Ok(false) => return false,
                Err(error @ Failure::Error(_)) => failed = failed.or(Some((at, pointer, error))),
                Err(other) => undecided.push((pointer, other)),
            }
        }
        let Some((at, pointer, error)) = failed else { return true };
        match undecided.pop() {
            Some((pointer, other)) => self.record(pointer, "", other),
            None => self.record(pointer, &self.policy.spec.conditions[at].expression, error),
        }
        false
    }

    fn validate(&mut self, mut activation: Activation<'r>) {
        let (policy, compiled) = (self.policy.spec, self.compiled);
        for (variable, program) in policy.variables.iter().zip(&compiled.variables) {
            activation.add_variable(&variable.name, program);
        }
        for (at, (validation, (program, message))) in
            policy.validations.iter().zip(&compiled.validations).enumerate()
        {
            let pointer = pointer!["spec", "validations", at, "expression"];
            match activation.run(program) {
                Ok(Value::Bool(true)) => {}
                Ok(_) => {
                    let computed: Option<&Program> = message.as_deref();
                    let fallback =
                        || format!("failed expression: {}", validation.expression.trim());
                    let message = message_of(&mut activation, computed, &validation.message)
                        .unwrap_or_else(fallback);
                    self.fail(pointer, message, false);
                }
                Err(failure) => self.record(pointer, &validation.expression, failure),
            }
        }
    }

    fn record(&mut self, pointer: PointerBuf, source: &str, failure: Failure) {
        match failure {
            Failure::Error(_) if self.policy.ignores_errors => {}
            Failure::Error(error) => {
                self.fail(
                    pointer,
                    format!("expression '{}' resulted in error: {error}", source.trim()),
                    true,
                );
            }
            Failure::Unknown(what) => {
                self.doubt(pointer, format!("the expression depends on {what}"))
            }
            Failure::Runaway => {
                self.compiled.runaways.add();
                self.doubt(pointer, "the expression was stopped at the cost limit".to_owned());
            }
        }
    }

    fn fail(&mut self, pointer: PointerBuf, message: String, is_error: bool) {
        self.evaluation.failures.push(PolicyFailure {
            pointer,
            message,
            is_error,
            params: self.params.object,
        });
    }

    fn doubt(&mut self, pointer: PointerBuf, reason: String) {
        self.evaluation.doubts.push(Doubt { source: self.policy.object, pointer, reason });
    }
}
