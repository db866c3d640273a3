//! Input past a limit is refused within 1 GiB and 5 s of CPU, and the file beside it is still checked.
#![cfg(target_os = "linux")]

use std::fs::File;
use std::os::unix::fs::symlink;
use std::process::{Command, Stdio};

use seaworthy_builders::yaml::blocking;

use crate::project::{Project, Run, assert_has};

#[track_caller]
fn assert_refused(make: impl Fn(&Project), cause: &str) {
    let project = Project::of(&[("good.yaml", &blocking("cart"))]);
    make(&project);
    let mut capped = Command::new("sh");
    capped.args([
        "-c",
        r#"ulimit -v 1048576 && ulimit -t 5 && exec "$@""#,
        "sh",
        env!("CARGO_BIN_EXE_seaworthy"),
    ]);
    capped
        .args(["lint", "--format=json", "--select=pdb-blocks-eviction"])
        .current_dir(project.path(""));
    let run = Run::of(&mut capped);
    assert_eq!((run.code, run.places()), (2, vec!["good.yaml:6:19".to_owned()]));
    assert_has(&run.remarks("errors"), "bad.yaml");
    assert_has(&run.remarks("errors"), cause);
}

#[test]
fn multiplying_aliases() {
    let level =
        |n: usize| format!("l{n}: &l{n} [{}]\n", vec![format!("*l{}", n - 1); 9].join(", "));
    let bomb = "l0: &l0 [x]\n".to_owned() + &(1..30).map(level).collect::<String>();
    assert_refused(|project| project.write("bad.yaml", &bomb), "aliases expand");
}

#[test]
fn two_hundred_thousand_nested_brackets() {
    let nested = "[".repeat(200_000) + &"]".repeat(200_000);
    assert_refused(|project| project.write("bad.yaml", &nested), "nested deeper");
    assert_refused(|project| project.write("bad.yaml", format!("a: {nested}")), "nested deeper");
}

#[test]
fn an_oversized_file() {
    let sparse = |project: &Project| {
        File::create(project.path("bad.yaml")).unwrap().set_len(2 << 30).unwrap()
    };
    assert_refused(sparse, "larger than the limit");
}

#[test]
fn binary_data() {
    let bytes: Vec<u8> = (0..100_000_u32).map(|n| (n * 7919 % 256) as u8).collect();
    assert_refused(|project| project.write("bad.yaml", &bytes), "binary");
}

#[test]
fn merge_conflict_markers() {
    let conflict = "<<<<<<< ours\nreplicas: 1\n=======\nreplicas: 2\n>>>>>>> theirs\n";
    assert_refused(|project| project.write("bad.yaml", conflict), "conflict");
}

#[test]
fn symbolic_link_loops() {
    assert_refused(|project| symlink(".", project.path("bad.yaml")).unwrap(), "loop");
    assert_refused(
        |project| symlink("bad.yaml", project.path("bad.yaml")).unwrap(),
        "symbolic link",
    );
}

#[test]
fn a_link_out_of_the_folder_is_followed_once() {
    let project = Project::of(&[("common/pdb.yaml", &blocking("cart")), ("app/empty.txt", "")]);
    for name in ["app/first", "app/second"] {
        symlink("../common", project.path(name)).unwrap();
    }
    assert_eq!(project.budgets("app").places(), ["app/first/pdb.yaml:6:19"]);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let project = Project::of(&[("pdb.yaml", &blocking("cart"))]);
    for (line, code) in
        [("lint", 1), ("lint --format json", 1), ("rules", 0), ("completions bash", 0)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = Run::of(project.command(line).stdout(Stdio::from(writer)));
        assert_eq!((run.code, run.stderr.as_str()), (code, ""), "{line}");
    }
}
