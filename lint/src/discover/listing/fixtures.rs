//! Folders that hold test data or other people's code, by the conventions of Go.

use std::path::{Path, PathBuf};

use crate::files::Files;

/// The `testdata` folder or Go module's `vendor` folder through which a walk reaches `path`. Only
/// folders below the nearest of the `roots` count, since the user asked for that one.
pub(in crate::discover) fn fixture_folder<'a>(
    files: &Files,
    path: &'a Path,
    roots: &[PathBuf],
) -> Option<&'a Path> {
    // Nearly every path lacks both words, which is far quicker to see than its folders' names.
    let text = path.to_string_lossy();
    if !text.contains("testdata") && !text.contains("vendor") {
        return None;
    }
    let is_fixture = |folder: &&Path| {
        folder.ends_with("testdata")
            || (folder.ends_with("vendor") && files.is_file(&folder.with_file_name("go.mod")))
    };
    let folder = path.ancestors().skip(1).find(is_fixture)?;
    let is_asked_for = roots.iter().any(|root| root.starts_with(folder) && path.starts_with(root));
    // A link may lead out of every root, and then the folders above its target say nothing.
    let is_walked = roots.iter().any(|root| folder.starts_with(root));
    (is_walked && !is_asked_for).then_some(folder)
}
