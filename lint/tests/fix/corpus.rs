//! Every fix, on a copy of other people's manifests.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;
use seaworthy_document::yaml::read_documents;
use serde_json::Value;

use crate::{Folder, LINTER};

fn files(root: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = ignore::WalkBuilder::new(root).standard_filters(false).build().flatten();
    let read = |path: &Path| Some((path.strip_prefix(root).ok()?.to_owned(), fs::read(path).ok()?));
    entries.filter_map(|entry| read(entry.path())).collect()
}

fn kubectl_reads(file: &Path) -> Option<Vec<Value>> {
    let output = Command::new("kubectl")
        .args(["patch", "--local", "--type=merge", "--patch={}", "--output=json", "--filename"])
        .arg(file)
        .env("KUBECONFIG", "/dev/null")
        .output()
        .expect("kubectl is on PATH");
    if !output.status.success() {
        return None;
    }
    let objects = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    objects.collect::<Result<_, _>>().ok()
}

#[test]
#[ignore = "needs ../shared, kubectl and kustomize"]
fn kubectl_reads_every_fixed_file_and_a_second_run_changes_nothing() {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/corpus");
    let (original, folder) = (files(&corpus), Folder::with(""));
    let copy = folder.0.path().join("corpus");
    for (name, content) in &original {
        fs::create_dir_all(copy.join(name).parent().unwrap()).unwrap();
        fs::write(copy.join(name), content).unwrap();
    }
    let fix = || {
        folder
            .run(LINTER, &["lint", "corpus", "--fix", "--unsafe-fixes", "--min-severity", "note"]);
        files(&copy)
    };
    let fixed = fix();
    assert!(fixed.keys().eq(original.keys()), "files came or went");
    let changed: Vec<_> =
        fixed.iter().filter(|(name, content)| original[*name] != **content).collect();
    // A file that kubectl refused before the fix, such as a patch, says nothing about the fix.
    let readable: Vec<_> = changed
        .par_iter()
        .filter(|(name, _)| kubectl_reads(&corpus.join(name)).is_some())
        .collect();
    assert_eq!((changed.len(), readable.len()), (57, 57), "files fixed, and of those compared");
    readable.par_iter().for_each(|(name, content)| {
        let documents = read_documents(content).unwrap();
        let ours = documents.iter().map(|document| document.root().to_json()).collect();
        assert!(kubectl_reads(&copy.join(name)) == Some(ours), "{}", name.display());
    });
    for (name, content) in fix() {
        assert!(content == fixed[&name], "{} changed again", name.display());
    }
}
