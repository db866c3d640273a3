//! What terminals, code scanning and GitHub's annotations need of a report.

use seaworthy_builders::yaml::{blocking, deployment};

use crate::project::{Project, Run, assert_has};

#[test]
fn no_format_carries_a_character_that_a_terminal_obeys() {
    let name = r#"  name: "a\x9b\u202e\x7fé""#;
    let project = Project::of(&[
        ("a\u{202e}.yaml", &blocking("a").replace("  name: a", name)),
        ("b.yaml", &deployment("b", 2).replace("  name: b", name)),
    ]);
    let formats = ["pretty", "concise", "json", "sarif", "github", "gitlab", "junit"];
    let mut texts =
        Vec::from(formats.map(|it| project.run(&format!("lint --format {it}")).screen()));
    texts.push(project.run("simulate apply -f . --zones 1 --format json --html page").screen());
    project.run("lint --write-baseline accepted");
    assert_eq!(project.run("lint --baseline accepted").code, 0);
    texts.extend([project.read("page"), project.read("accepted")]);
    for text in texts {
        assert!(text.contains('é') && !text.contains(['\u{9b}', '\u{202e}', '\u{7f}']), "{text}");
    }
    assert_eq!(project.budgets("").list("findings")[0]["object"]["name"], "a\u{9b}\u{202e}\u{7f}é");
}

#[test]
#[ignore = "needs helm"]
fn each_sarif_result_has_a_file_and_a_region() {
    let project = Project::of(&[
        ("chart/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n"),
        ("chart/templates/pdb.yaml", &blocking("a")),
        ("piped", &blocking("b")),
    ]);
    let mut command = project.command("lint --format sarif chart -");
    let log = Run::of(command.stdin(std::fs::File::open(project.path("piped")).unwrap())).json();
    let mut places = Vec::new();
    for result in log["runs"][0]["results"].as_array().unwrap() {
        let place = &result["locations"][0]["physicalLocation"];
        places
            .push(format!("{} {}", place["artifactLocation"]["uri"], place["region"]["startLine"]));
    }
    assert_eq!(places, [r#""%3Cstdin%3E" 6"#, r#""chart/templates/pdb.yaml" 1"#]);
}

#[test]
fn github_gets_the_worst_first_and_a_notice_of_what_it_will_not_show() {
    let project = Project::of(&[("a.yaml", &deployment("a", 2))]);
    let lint = || project.run("lint --format github --min-severity note").stdout;
    for number in 10..20 {
        project.write(&format!("b{number}.yaml"), blocking(&format!("b{number}")));
    }
    assert!(!lint().contains("The log has 1 more error"));
    project.write("c.yaml", blocking("c"));
    let commands = lint();
    assert_eq!(commands.lines().take_while(|line| line.starts_with("::error ")).count(), 11);
    let notice = commands.lines().find(|line| line.starts_with("::notice ")).unwrap();
    assert_has(notice, "The log has 1 more error");
    assert_has(notice, "c.yaml:6:19: pdb-blocks-eviction");
}

#[test]
#[ignore = "needs helm"]
fn yaml_that_only_the_defaults_spoil_needs_values() {
    let project = Project::of(&[
        ("Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\ndeprecated: true\n"),
        ("templates/a.yaml", "kind: ConfigMap\ndata:\n  a: {{ .Values.image }}: b: c\n"),
    ]);
    let run = project.budgets("--unchecked warn");
    assert!(run.code == 2 && !run.stdout.contains("deprecated"), "{run:?}");
    project.write("values-prod.yaml", "image: a\n");
    assert_eq!(project.budgets("").list("unchecked")[0]["reason"], "values");
}
