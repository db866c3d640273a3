//! What a fix keeps of a file, and that its diff applies.

use std::fs;
use std::os::unix::fs::{MetadataExt, chown};

use seaworthy_builders::yaml::budget;

use crate::{FILE, Folder, LINTER, stderr};

fn with_count(count: &str) -> String {
    budget("a", &format!("maxUnavailable: {count}"))
}

#[test]
fn the_owner_and_hard_links_stay() {
    for has_link in [false, true] {
        let folder = Folder::with(with_count("'1'"));
        let (file, link) = (folder.0.path().join(FILE), folder.0.path().join("link"));
        // Only root can give a file away, and only under root would a new file have another owner.
        let _ = chown(&file, Some(65534), Some(65534));
        if has_link {
            fs::hard_link(&file, &link).expect("a link");
        }
        let owner = || fs::metadata(&file).map(|it| (it.uid(), it.gid(), it.nlink())).ok();
        let before = owner();
        folder.lint(&["--fix"]);
        assert_eq!((folder.manifests(), owner()), (with_count("1"), before));
        assert_eq!(fs::read_to_string(link).ok(), has_link.then(|| with_count("1")));
    }
}

#[test]
#[ignore = "needs git"]
fn git_applies_the_diff_of_any_file() {
    let text = |count| {
        let head = "apiVersion: policy/v1\r\nkind: PodDisruptionBudget\r\nmetadata: {name: a}";
        format!("\u{feff}spec: {{maxUnavailable: {count}, selector: {{}}}}\r\n# a\r# b\r\n{head}")
    };
    for name in ["a.yaml", "a b é.yaml", "a\x1b[2J\n\"\\\u{202e}.yaml"] {
        let folder = Folder::with("");
        folder.write(name, text("'1'"));
        let diff = folder.run(LINTER, &["lint", "--diff"]).stdout;
        assert!(!String::from_utf8_lossy(&diff).contains(['\x1b', '\u{202e}']));
        folder.write("diff", diff);
        let applied = folder.run("git", &["apply", "diff"]);
        assert!(applied.status.success(), "{}", stderr(&applied));
        assert_eq!(fs::read_to_string(folder.0.path().join(name)).ok(), Some(text("1")));
    }
}

#[test]
fn an_empty_diff_says_so() {
    let message = |count| stderr(&Folder::with(with_count(count)).lint(&["--diff"]));
    assert!(message("1").contains("nothing to fix") && !message("'1'").contains("nothing to fix"));
}

#[test]
fn running_out_of_rounds_is_an_error() {
    let entries = (0..110).map(|n| format!("    - {{name: A{n}, value: a}}\n").repeat(2));
    let head =
        "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  containers:\n  - name: a\n";
    let folder =
        Folder::with(format!("{head}    image: a\n    env:\n{}", String::from_iter(entries)));
    let fix = || folder.lint(&["--fix", "--unsafe-fixes", "--select", "env-duplicate"]);
    let first = fix();
    assert_eq!(first.status.code(), Some(2), "{}", stderr(&first));
    assert!(stderr(&first).contains("limit of 100 rounds"));
    assert_eq!(fix().status.code(), Some(0));
}
