//! Small crates that show what the checks notice and what they allow.

use crate::cycles::{layer_faults, module_cycles, mutual_imports};
use crate::graph::Graph;

fn graph(files: &[(&str, &str)]) -> Graph {
    Graph::read(&|name| files.iter().find(|file| file.0 == name).map(|file| file.1.to_owned()))
}

/// `b/y.rs` uses `a/x.rs`, which also holds `code`.
fn two_folders(code: &str) -> Graph {
    graph(&[
        ("lib.rs", "mod a; mod b; pub use b::Y as Renamed;"),
        ("a/mod.rs", "mod x; pub use x::*;"),
        ("a/x.rs", &format!("pub struct X; {code}")),
        ("b/mod.rs", "mod y; pub use self::y::{Y, y};"),
        ("b/y.rs", "use crate::a::X; pub struct Y(X); pub fn y() {}"),
    ])
}

#[test]
fn an_import_back_is_found_however_it_is_written() {
    for (code, name) in [
        ("use crate::b::y::Y;", "Y"),
        ("use crate::{b::{Y as Z}};", "Y"),
        ("use crate::Renamed;", "Y"),
        ("use super::super::b::Y;", "Y"),
        ("use crate::b::*; fn f(_: Vec<Y>) {}", "Y"),
        ("use crate::b::{self}; fn f() { b::Y::new(); }", "Y"),
        ("fn f() { use crate::b; b::y(); }", "y"),
        ("fn f() { println!(\"{}\", (1, crate::b::Y::NAME)); }", "Y"),
        ("mod inner { impl crate::Renamed {} }", "Y"),
        ("#[cfg(not(test))] use crate::b::Y;", "Y"),
    ] {
        let expected = format!(
            "files import each other:\n  a/x.rs uses b/y.rs ({name})\n  b/y.rs uses a/x.rs (X)"
        );
        assert_eq!(mutual_imports(&two_folders(code)), [expected], "{code}");
    }
}

#[test]
fn tests_comments_and_other_crates_are_no_imports() {
    for code in [
        "",
        "#[cfg(test)] mod tests { use crate::b::Y; }",
        "#[cfg(all(test, unix))] mod tests;",
        "impl X { #[cfg(test)] fn f(_: crate::b::Y) {} }",
        "/// See [`crate::b::Y`].\nfn f() {}",
        "use other::b::Y;",
    ] {
        let graph = two_folders(code);
        assert_eq!([mutual_imports(&graph), module_cycles(&graph)].concat(), [""; 0], "{code}");
    }
}

#[test]
fn files_of_one_folder_may_use_each_other() {
    let graph = graph(&[
        ("lib.rs", "mod a;"),
        ("a/mod.rs", "mod x; struct A(x::X);"),
        ("a/x.rs", "pub struct X(Box<super::A>);"),
    ]);
    assert_eq!(graph.imports().count(), 2);
    assert_eq!([mutual_imports(&graph), module_cycles(&graph)].concat(), [""; 0]);
}

/// `a` uses `b`, which uses `c`, which also holds `code`.
fn chain(code: &str) -> Graph {
    graph(&[
        ("lib.rs", "mod a; mod b; mod c;"),
        ("a.rs", "pub struct A(crate::b::B);"),
        ("b.rs", "pub struct B(crate::c::C);"),
        ("c.rs", &format!("pub struct C; {code}")),
    ])
}

fn first_lines(faults: &[String]) -> Vec<&str> {
    faults.iter().filter_map(|fault| fault.lines().next()).collect()
}

#[test]
fn a_cycle_of_three_modules_is_found_once() {
    assert_eq!(module_cycles(&chain("")), [""; 0]);
    let faults = module_cycles(&chain("use crate::a::A;"));
    assert_eq!(first_lines(&faults), ["a cycle: a -> b -> c -> a"]);
}

#[test]
fn a_layer_may_not_reach_a_later_one_through_another_module() {
    assert_eq!(layer_faults(&chain(""), &[&["c"], &["a"]]), [""; 0]);
    let faults = layer_faults(&chain(""), &[&["a"], &["c", "d"]]);
    assert_eq!(first_lines(&faults), ["against the layers: a -> b -> c", "there is no module d"]);
}
