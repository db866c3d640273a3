use crate::rules::prelude::*;

pub(super) const RULE: Definition =
    Definition::new("field-invalid", &[Error], include_str!("field_invalid.md"), Check::Any(check))
        .for_files_only();

fn check<'a>(scope: &Scope<'a>, out: &mut Findings<'a>) {
    for error in &scope.subject.field_errors {
        if error.error_type == FieldErrorType::Invalid && error.holds_in(scope.context.version) {
            out.raise_field_error(Error, error);
        }
    }
}
