use crate::behavior::apiserver::{custom_resource, schema};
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
    let is_unknown = |error: &&FieldError| {
        error.error_type == FieldErrorType::Unknown && error.holds_in(version)
    };
    // The cluster may have a newer CRD than the one in view.
    for error in custom_resource::field_errors(scope).iter().filter(is_unknown) {
        out.raise_field_error(Warning, error);
    }
    for error in scope.subject.field_errors().iter().filter(is_unknown) {
        let newest = schema::newest_version();
        if version <= newest {
            let finding = out.raise_field_error(Error, error);
            if version == newest && finding.help == "remove it" {
                finding.help +=
                    &format!(", or set --kube-version if the cluster is newer than {newest}");
            }
            continue;
        }
        let finding = out.raise_field_error(Note, error);
        finding.message +=
            &format!(", unless it is newer than {newest}, the last release known here");
    }
}
