//! Changes to a small crate, read by the real rustdoc.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::{Lines, compare, listing};

const RELEASE: &str = "
    mod first {
        pub struct Pod { pub name: String }
        impl Pod { pub fn ready(&self, seconds: u32) -> bool { seconds > 0 } }
    }
    pub use first::Pod;
    pub enum Phase { Pending }
    pub struct Node(u8);
    pub fn place(_: &Pod) {}
";

fn listing_of(source: &str, released: &Lines) -> Lines {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("sample.rs"), source).unwrap();
    let mut rustdoc = Command::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("rustdoc-json"));
    rustdoc.args(["sample.rs", "--edition=2024", "--out-dir=."]).current_dir(&folder);
    assert!(rustdoc.status().unwrap().success(), "{source}");
    listing::read(&folder.path().join("sample.json"), released).unwrap()
}

fn faults_of(source: &str) -> Vec<String> {
    let released = listing_of(RELEASE, &Lines::new());
    compare(&released, &Lines::new(), &listing_of(source, &released))
}

#[test]
fn moving_hiding_and_unstable_plumbing_pass() {
    for source in [
        RELEASE.replace("first", "second").replace("seconds", "time"),
        RELEASE.replace("pub fn", "#[doc(hidden)] pub fn"),
        format!(
            "{RELEASE} #[doc(hidden)] pub mod unstable {{ pub struct A; pub use crate::Pod; }}"
        ),
    ] {
        assert_eq!(faults_of(&source), [""; 0], "{source}");
    }
}

#[test]
fn a_renamed_type_that_keeps_its_old_name_is_only_an_addition() {
    for old_name in ["pub use first::P as Pod;", "pub type Pod = P;"] {
        let source = RELEASE.replace("Pod", "P") + old_name;
        assert_eq!(faults_of(&source), ["new, and not listed: pub use sample::P = sample::Pod"]);
    }
}

#[test]
fn a_change_that_breaks_a_caller_fails() {
    for (old, new, lost) in [
        ("pub fn place", "fn place", "pub fn sample::place"),
        ("Pod", "Replica", "pub struct sample::Pod"),
        ("u32", "u64", "pub fn sample::Pod::ready"),
        ("name: String", "name: String, uid: u8", "exhaustive sample::Pod { name }"),
        ("Pending", "Pending, Running", "exhaustive sample::Phase { Pending }"),
        ("Node(u8)", "Node(std::rc::Rc<u8>)", "impl core::Send for sample::Node"),
    ] {
        let faults = faults_of(&RELEASE.replace(old, new));
        let expected = format!("released, but gone or changed: {lost}");
        assert!(faults.iter().any(|fault| fault.starts_with(&expected)), "{lost}: {faults:#?}");
    }
}

#[test]
fn an_addition_must_be_listed_even_if_it_is_hidden() {
    let source = format!("{RELEASE} impl Node {{ #[doc(hidden)] pub fn cordon() {{}} }}");
    assert_eq!(faults_of(&source), ["new, and not listed: pub fn sample::Node::cordon()"]);
}
