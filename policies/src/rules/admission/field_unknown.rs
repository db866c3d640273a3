use crate::behavior::apiserver::schema;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "field-unknown",
    &[Error, Warning, Note],
    include_str!("field_unknown.md"),
    Check::Any(check),
)
.for_files_only();

fn check<'a>(scope: &Scope<'a>, out: &mut Findings<'a>) {
    let version = scope.context.version;
    for error in &scope.subject.field_errors {
        if error.error_type != FieldErrorType::Unknown || !error.holds_in(version) {
            continue;
        }
        let newest = schema::newest_version();
        if version <= newest {
            out.raise_field_error(Error, error);
            continue;
        }
        let finding = out.raise_field_error(Note, error);
        finding.message +=
            &format!(", unless it is newer than {newest}, the last release known here");
    }
}
