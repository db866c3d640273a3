use crate::behavior::apiserver::{custom_resource, policy};
use crate::pointer::dotted;
use crate::rules::prelude::*;

pub(super) const RULE: Definition =
    Definition::new("field-invalid", &[Error], include_str!("field_invalid.md"), Check::Any(check))
        .for_files_only();

fn check<'a>(scope: &Scope<'a>, out: &mut Findings<'a>) {
    for error in scope.subject.field_errors().iter().chain(custom_resource::field_errors(scope)) {
        if error.error_type == FieldErrorType::Invalid && error.holds_in(scope.context.version) {
            out.raise_field_error(Error, error);
        }
    }
    let Some(policy) = scope.subject.downcast() else { return };
    for (field, cause) in policy::rejections(scope, policy) {
        let path = dotted(field.as_str());
        // A fingerprint holds no index.
        let keys = field.tokens().filter(|token| token.to_index().is_err());
        let part = Vec::from_iter(keys.map(|token| token.to_string())).join(".");
        out.raise(Error, &field, format!("{path} {cause}, so the API server refuses the policy"))
            .part(part)
            .help("correct the expression");
    }
}
