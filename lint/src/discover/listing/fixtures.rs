//! Test data and other people's code, known by the conventions of languages and test runners.
//!
//! A name that could also be an environment or a namespace, such as `test` or `test-data`, is never
//! enough, since leaving out a file that is deployed would hide its findings.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::discover::kustomization::is_kustomization;
use crate::files::Files;
use crate::helm::CHART_FILE;

/// How the path of a folder of test data ends.
const DATA_FOLDERS: &[&str] = &[
    "testdata",
    "test_data",
    "__fixtures__",
    ".fixtures",
    "e2e/fixtures",
    "spec/fixtures",
    "test/fixtures",
    "tests/fixtures",
    "tests/data",
    "src/test/resources",
];

/// The fixtures that a walk of some folders has met.
pub(in crate::discover) struct Fixtures<'a> {
    files: &'a Files,
    roots: &'a [PathBuf],
    /// The folders that each hold a case for Chainsaw, kuttl or Kyverno's test command.
    test_cases: HashSet<&'a Path>,
    /// The folders that hold a Python test.
    python_tests: HashSet<&'a Path>,
}

impl<'a> Fixtures<'a> {
    /// `paths` are the files that the walk of `roots` found.
    pub(in crate::discover) fn among(
        files: &'a Files,
        paths: impl Iterator<Item = &'a PathBuf> + Clone,
        roots: &'a [PathBuf],
    ) -> Self {
        let (mut test_cases, mut looked_at) = (HashSet::new(), HashSet::new());
        let mut python_tests = HashSet::new();
        for path in paths.clone() {
            let Some(folder) = path.parent() else { continue };
            if describes_test_case(name(path)) {
                test_cases.insert(folder);
            } else if name(path).starts_with("test_")
                && looked_at.insert(folder)
                && has_python_test(files, folder)
            {
                python_tests.insert(folder);
            }
        }
        // Some projects keep a test beside the overlay or chart that it tests.
        if !test_cases.is_empty() {
            for path in paths.filter(|path| is_kustomization(path) || path.ends_with(CHART_FILE)) {
                for folder in path.ancestors() {
                    test_cases.remove(folder);
                }
            }
        }
        Self { files, roots, test_cases, python_tests }
    }

    /// Only folders below the nearest root count, since the user asked for that one.
    pub(in crate::discover) fn contains(&self, path: &Path) -> bool {
        let Some(folder) = self.folder_of(path) else { return false };
        let is_asked_for =
            self.roots.iter().any(|root| root.starts_with(folder) && path.starts_with(root));
        // A link may lead out of every root, and then the folders above its target say nothing.
        let is_walked = self.roots.iter().any(|root| folder.starts_with(root));
        is_walked && !is_asked_for
    }

    /// The folder that makes this file a fixture.
    fn folder_of<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let parent = path.parent()?;
        if self.python_tests.contains(parent) && name(path).starts_with("test_") {
            return Some(parent);
        }
        // Nearly every path lacks these words, which is far quicker to see than its folders' names.
        let text = parent.to_string_lossy();
        let has_word = ["test", "fixtures", "vendor"].iter().any(|word| text.contains(word));
        if !has_word && self.test_cases.is_empty() {
            return None;
        }
        self.files.ancestors(parent).find(|folder| {
            self.test_cases.contains(folder)
                || DATA_FOLDERS.iter().any(|end| folder.ends_with(end))
                || (folder.ends_with("vendor")
                    && self.files.is_file(&folder.with_file_name("go.mod")))
        })
    }
}

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// kuttl has no file for a whole case, only numbered steps such as `00-assert.yaml`.
fn describes_test_case(name: &str) -> bool {
    let Some((stem, _extension)) = name.rsplit_once('.') else { return false };
    let step = stem.trim_start_matches(|letter: char| letter.is_ascii_digit());
    matches!(stem, "chainsaw-test" | "kyverno-test") || (step != stem && step == "-assert")
}

fn has_python_test(files: &Files, folder: &Path) -> bool {
    let entries = files.directly_in(folder);
    entries.iter().any(|path| name(path).starts_with("test_") && name(path).ends_with(".py"))
}
