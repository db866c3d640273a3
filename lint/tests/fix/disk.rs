//! Writing is all or nothing.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Command;

use crate::{FILE, Folder, LINTER, stderr};

/// A file with one safe fix, larger than `ulimit -f 4` lets a process write.
fn budget(count: &str) -> String {
    let spec = format!("{{maxUnavailable: {count}, selector: {{matchLabels: {{app: a}}}}}}");
    let head = "apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: a}";
    format!("{head}\nspec: {spec}\n{}", "# more\n".repeat(4000))
}

#[test]
fn a_write_that_runs_out_of_room_loses_nothing() {
    let folder = Folder::with(budget("'1'"));
    let script = "trap '' XFSZ; ulimit -f 4; exec \"$0\" lint --fix";
    let output = folder.run("sh", &["-c", script, LINTER]);
    assert_eq!(output.status.code(), Some(2));
    let message = stderr(&output);
    assert!(message.contains(FILE) && message.contains("the file is unchanged"), "{message}");
    assert_eq!(folder.manifests(), budget("'1'"));
    assert_eq!(fs::read_dir(folder.0.path()).unwrap().count(), 1);
}

#[test]
fn a_kill_in_the_middle_of_the_write_loses_nothing() {
    let folder = Folder::with(budget("'1'"));
    // The kernel ends the process with a signal as its write passes the limit.
    let script = "ulimit -c 0; ulimit -f 4; exec \"$0\" lint --fix";
    let status = folder.run("sh", &["-c", script, LINTER]).status;
    // If the tests were started by a program that ignores the signal, as Python does, the linter
    // ignores it too, and its write fails instead.
    assert!(status.signal().is_some() || status.code() == Some(2), "{status}");
    assert_eq!(folder.manifests(), budget("'1'"));
    folder.run(LINTER, &["lint", "--fix"]);
    assert_eq!(folder.manifests(), budget("1"));
}

#[test]
fn the_mode_and_a_link_stay() {
    let folder = Folder::with(budget("'1'"));
    let (file, link) = (folder.0.path().join(FILE), folder.0.path().join("link.yaml"));
    fs::set_permissions(&file, Permissions::from_mode(0o750)).unwrap();
    symlink(FILE, &link).unwrap();
    folder.run(LINTER, &["lint", "--fix", "link.yaml"]);
    assert_eq!(folder.manifests(), budget("1"));
    assert_eq!(fs::metadata(file).unwrap().permissions().mode() & 0o777, 0o750);
    assert!(link.is_symlink());
}

/// The id of the user `nobody`.
const NOBODY: u32 = 65534;

#[test]
fn a_read_only_file_is_fixed_only_by_a_user_who_may_write_it() {
    let folder = Folder::with(budget("'1'"));
    let file = folder.0.path().join(FILE);
    let mut command = Command::new(LINTER);
    // Root may write any file, so under root the linter runs as another user. That user gets a copy
    // of the program, because the build folder may be closed to it.
    if fs::metadata(&file).unwrap().uid() == 0 {
        assert!(folder.run("cp", &[LINTER, "linter"]).status.success());
        let copy = folder.0.path().join("linter");
        for path in [folder.0.path(), &file, &copy] {
            chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        command = Command::new(copy);
        command.uid(NOBODY).gid(NOBODY);
    }
    command.args(["lint", FILE, "--fix"]).current_dir(folder.0.path());

    fs::set_permissions(&file, Permissions::from_mode(0o444)).unwrap();
    let refused = command.output().unwrap();
    assert!(stderr(&refused).contains("Permission denied"), "{}", stderr(&refused));
    assert_eq!((refused.status.code(), folder.manifests()), (Some(2), budget("'1'")));

    fs::set_permissions(&file, Permissions::from_mode(0o644)).unwrap();
    let message = stderr(&command.output().unwrap());
    assert_eq!(folder.manifests(), budget("1"), "{message}");
}
