//! Tells a file that is kept encrypted from one that is broken.

use super::RenderError;
use crate::discover::{PlainFile, Role};
use crate::files::Files;
use crate::report::{Reason, Remark};

/// How the output of each tool begins. Both are binary, and so can never be read as YAML.
const HEADERS: [(&str, &[u8]); 2] =
    [("git-crypt", b"\0GITCRYPT\0"), ("age", b"age-encryption.org/v1\n")];

/// Explains a file that could not be opened. In a checkout without the key, such as a pipeline's, an
/// encrypted file is normal: it is listed as unchecked, and fails the run only if the user named it.
pub(super) fn explain(files: &Files, plain: &PlainFile, error: Remark) -> RenderError {
    let start = files.read_start(&plain.path, 32).unwrap_or_default();
    let tool = HEADERS.iter().find(|(_, header)| start.starts_with(header));
    let (Some((tool, _)), true) = (tool, plain.role.is_linted()) else {
        return vec![error].into();
    };
    RenderError {
        errors: vec![Remark { message: format!("it is encrypted with {tool}"), ..error }],
        reason: Some(Reason::Tool),
        fails_by_default: plain.role == Role::Named,
    }
}
