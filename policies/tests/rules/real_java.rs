//! Starts the oldest Java in common use, and a current one, with each option that we suggest.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use seaworthy_policies::Rule;

use crate::heap::{java, running};
use crate::support::*;

const MEBIBYTE: u64 = 1 << 20;

/// The JVM options with a value that a text holds. A bare `-Xmx` only names an option.
fn options_in(text: &str) -> Vec<String> {
    let is_option = |word: &&str| match word.strip_prefix("-XX:") {
        Some(rest) => rest.starts_with(['+', '-']) || rest.contains('='),
        None => word.starts_with("-X") && word.contains(|letter: char| letter.is_ascii_digit()),
    };
    let words =
        text.split(|letter: char| letter.is_whitespace() || "`'\",;|[](){}".contains(letter));
    words.map(|word| word.trim_end_matches('.')).filter(is_option).map(str::to_owned).collect()
}

/// The greatest heap that each Java chooses, in bytes. It fails if one does not start.
fn heaps(options: &[String]) -> [u64; 2] {
    [("JAVA_8_HOME", true), ("JAVA_CURRENT_HOME", false)].map(|(variable, is_eight)| {
        let home = env::var_os(variable).unwrap_or_else(|| panic!("{variable} is not set"));
        let mut command = Command::new(Path::new(&home).join("bin/java"));
        let output = command.args(options).args(["-XX:+PrintFlagsFinal", "-version"]).output();
        let output = output.unwrap();
        let said = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
        assert!(output.status.success(), "{variable} does not start with {options:?}:\n{said}");
        assert_eq!(said.contains("version \"1.8."), is_eight, "{variable} is another version");
        let line = said.lines().find(|line| line.contains(" MaxHeapSize ")).unwrap();
        line.split_whitespace().find_map(|word| word.parse().ok()).unwrap()
    })
}

fn gather(path: &Path, options: &mut BTreeSet<String>) {
    // These are generated copies of the rules' own pages.
    if path.ends_with("docs/rules") {
        return;
    }
    if path.is_file() {
        return options.extend(options_in(&String::from_utf8_lossy(&fs::read(path).unwrap())));
    }
    for entry in fs::read_dir(path).unwrap() {
        gather(&entry.unwrap().path(), options);
    }
}

#[test]
#[ignore = "needs JAVA_8_HOME and JAVA_CURRENT_HOME"]
fn every_option_in_a_page_a_doc_or_triage_starts_java() {
    let mut options = BTreeSet::from_iter(Rule::all().iter().flat_map(|it| options_in(it.page())));
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    for path in ["README.md", "docs", "examples", "deploy", "lint/src/triage/causes"] {
        gather(&root.join(path), &mut options);
    }
    assert!(options.iter().any(|option| option.contains("RAMPercentage")), "{options:?}");
    for option in options {
        heaps(&[option]);
    }
}

/// The help's options follow the faulty ones, so one that it fails to override still takes effect.
#[test]
#[ignore = "needs JAVA_8_HOME and JAVA_CURRENT_HOME"]
fn the_help_of_each_finding_gives_a_real_java_a_heap_that_fits() {
    let faults = [
        "-Dheap=unset",
        "-Xmx8g",
        "-Xms8g",
        "-Xms8g -Xmx8g",
        "-XX:MaxHeapSize=8g",
        "-XX:MaxRAMPercentage=100.0 -XX:MinRAMPercentage=100.0",
        "-XX:MaxRAM=16g -XX:MaxRAMPercentage=50.0",
        "-XX:-UseContainerSupport",
    ];
    let mut tried = BTreeSet::new();
    for (fault, mebibytes) in faults.iter().flat_map(|it| [100, 400, 768, 2048].map(|mb| (it, mb)))
    {
        let direct = java(&format!("'{}'", fault.replace(' ', "', '")));
        let search = running("[]", &[("ES_JAVA_OPTS", fault)]).container("image", "elasticsearch");
        for workload in [direct, search] {
            let world =
                world([workload.container("resources/limits/memory", &format!("{mebibytes}Mi"))]);
            let helps = Rule::all().iter().filter(|rule| rule.family() == "startup");
            for help in helps.flat_map(|rule| world.map(rule.id(), |it| it.help.clone())) {
                // MaxRAM stands in for the container's limit, which a JVM reads in the same way.
                let options = options_in(&format!("-XX:MaxRAM={mebibytes}m {fault} {help}"));
                if tried.insert(options.clone()) {
                    for heap in heaps(&options) {
                        let percent = 100 * heap / (mebibytes * MEBIBYTE);
                        assert!((45..=80).contains(&percent), "{percent}% with {options:?}");
                    }
                }
            }
        }
    }
    assert!(tried.len() >= faults.len() * 3, "{tried:?}");
}

#[test]
#[ignore = "needs JAVA_8_HOME and JAVA_CURRENT_HOME"]
fn what_is_reported_as_invalid_stops_a_real_java_and_its_correction_does_not() {
    for (options, help) in crate::runtime_options::REFUSED_BY_JAVA {
        for variable in ["JAVA_8_HOME", "JAVA_CURRENT_HOME"] {
            let mut java =
                Command::new(Path::new(&env::var_os(variable).unwrap()).join("bin/java"));
            let output = java.args(options.split(' ')).arg("-version").output().unwrap();
            assert!(!output.status.success(), "{variable} starts with {options}");
        }
        if let Some(corrected) = help.strip_prefix("write ") {
            heaps(&[corrected.to_owned()]);
        }
    }
}
