use serde_json::{Value, json};

use super::{assert_refused, expand_in, names, spec, yaml};
use crate::report::Reason;

const TREE: &[(&str, &str)] = &[
    ("apps/Cart_v2/config.yaml", "team: {name: blue, ids: [7, 12345678]}"),
    ("apps/search/config.yaml", "- team: {name: red}\n- team: {name: green}"),
    ("apps/search/eu/config.yaml", "team: {name: grey}"),
    ("apps/.hidden/notes.txt", ""),
    ("apps/README.md", "text"),
];

fn in_tree(is_go: bool, generator: &str, name: &str) -> Vec<String> {
    names(expand_in(spec(is_go, generator, name), TREE, &[]))
}

fn secrets() -> Vec<Value> {
    let eu = "metadata: {labels: {env: prod}, annotations: {zone: a}}\n\
              stringData: {name: Prod_EU, server: 'https://eu.example.com'}";
    vec![yaml(eu), yaml("metadata: {labels: {env: dev}}\nstringData: {name: dev}")]
}

#[test]
fn a_list_gives_its_elements_and_then_its_yaml() {
    let list = "list: {elements: [{a: p, values: {b: q}}], elementsYaml: '- a: r'}";
    assert_eq!(in_tree(false, list, "{{a}}-{{ values.b }}"), ["p-q", "r-{{ values.b }}"]);
    let number = spec(false, "list: {elements: [{a: 1}]}", "x");
    assert_refused(expand_in(number, &[], &[]), Reason::Values, "`a` in its `list`");
}

#[test]
fn a_star_stays_in_one_directory_and_an_exclusion_wins() {
    let git = "git: {directories: [{path: 'apps/**'}]}";
    let name = "{{path}} {{path[0]}} {{path.basenameNormalized}}";
    assert_eq!(in_tree(false, git, name), ["apps/Cart_v2 apps cart-v2", "apps/search apps search"]);
    let git = "git: {pathParamPrefix: p, values: {v: '{{.p.path.basename}}'}, directories: \
               [{path: apps/search, exclude: true}, {path: 'apps/*'}, {path: '*/*/*'}]}";
    assert_eq!(in_tree(true, git, "{{.values.v}} {{len .p.path.segments}}"), ["Cart_v2 2", "eu 3"]);
    assert!(in_tree(false, "git: {directories: [{path: 'apps/{search,x}'}]}", "x").is_empty());
}

#[test]
fn files_match_as_in_git_and_give_their_content() {
    let git = "git: {files: [{path: './apps/*.yaml'}]}";
    assert_eq!(in_tree(true, git, "{{.team.name}}"), ["blue", "red", "green", "grey"]);
    let git = "git: {files: [{path: 'apps/search/**/config.yaml'}]}";
    assert_eq!(
        in_tree(true, git, "{{.path.path}}:{{.path.filename}}"),
        ["apps/search/eu:config.yaml"]
    );
    let git = "git: {files: [{path: '*.yaml'}, {path: apps/search, exclude: true}]}";
    let expanded = expand_in(spec(false, git, "{{team.ids.0}} {{team.ids.1}}"), TREE, &[]);
    assert!(expanded.as_ref().unwrap()[0].inputs[0].ends_with("apps/Cart_v2/config.yaml"));
    assert_eq!(names(expanded), ["7 1.2345678e+07"]);
    let prose = spec(false, "git: {files: [{path: '*.md'}]}", "x");
    assert_refused(expand_in(prose, TREE, &[]), Reason::Values, "apps/README.md");
}

#[test]
fn a_matrix_templates_its_second_generator() {
    let matrix = "matrix:
      generators:
      - list: {elements: [{app: search, team: {name: first}}]}
      - git:
          files: [{path: 'apps/{{.app}}/eu/config.yaml'}]
          values: {outer: '{{.app}}', own: '{{.path.basename}}'}";
    let name = "{{.team.name}} {{.values.outer}} {{.values.own}}";
    assert_eq!(in_tree(true, matrix, name), ["first search eu"]);
    let clash = "matrix: {generators: [list: {elements: [a: p]}, list: {elements: [a: q]}]}";
    assert_refused(expand_in(spec(false, clash, "x"), &[], &[]), Reason::Values, "`a` two values");
}

#[test]
fn a_merge_overrides_rows_and_adds_none() {
    let merge = "selector: {matchExpressions: [{key: m.size, operator: NotIn, values: ['9']}]}\n\
                 merge:
      mergeKeys: [app]
      generators:
      - list: {elements: [{app: a, m: {size: 1, tier: web}}, {app: b, m: {size: 1}}]}
      - list: {elements: [{app: a, m: {size: 2}}, {app: b, m: {size: 9}}, {app: c}]}";
    assert_eq!(in_tree(true, merge, "{{.app}} {{.m.size}} {{.m.tier}}"), ["a 2 web"]);
    let twice = spec(true, &merge.replace("app: c", "app: a"), "x");
    assert_refused(expand_in(twice, &[], &[]), Reason::Values, "same `mergeKeys`");
}

#[test]
fn clusters_come_from_the_secrets_in_view() {
    let run = |is_go, generator, name| expand_in(spec(is_go, generator, name), &[], &secrets());
    assert_eq!(
        names(run(false, "clusters: {}", "{{nameNormalized}} {{server}}")),
        [
            "prod-eu https://eu.example.com",
            "dev ${SERVER_dev}",
            "in-cluster https://kubernetes.default.svc"
        ]
    );
    let prod = "clusters: {selector: {matchLabels: {env: prod}}}";
    assert_eq!(names(run(false, prod, "{{metadata.annotations.zone}}")), ["a"]);
    assert_eq!(names(run(true, prod, r#"[{{index .metadata.labels "tier"}}]"#)), ["[]"]);
    let flat = run(true, "clusters: {flatList: true}", "{{range .clusters}}{{.name}},{{end}}");
    assert_eq!(names(flat), ["Prod_EU,dev,in-cluster,"]);
    let test = "clusters: {selector: {matchLabels: {env: test}}}";
    assert_refused(run(false, test, "x"), Reason::Values, "no cluster Secret in view");
    let encrypted = [yaml("metadata: {name: eu}")];
    let expanded = expand_in(spec(false, "clusters: {}", "x"), &[], &encrypted);
    assert_refused(expanded, Reason::Values, "Secret eu");
}

#[test]
fn an_override_for_other_clusters_leaves_a_known_cluster_alone() {
    let run = |first: &str| {
        let test = "clusters: {selector: {matchLabels: {env: test}}}";
        let merge = format!("merge: {{mergeKeys: [server], generators: [{first}, {test}]}}");
        expand_in(spec(false, &merge, "{{name}}"), &[], &secrets())
    };
    assert_eq!(names(run("clusters: {selector: {matchLabels: {env: prod}}}")), ["Prod_EU"]);
    assert_refused(run("list: {elements: [server: a]}"), Reason::Values, "no cluster Secret");
}

#[test]
fn a_generator_that_needs_a_service_is_named() {
    for kind in ["scmProvider", "pullRequest", "plugin", "clusterDecisionResource"] {
        let matrix = format!("matrix: {{generators: [clusters: {{}}, {kind}: {{}}]}}");
        assert_refused(expand_in(spec(false, &matrix, "x"), &[], &[]), Reason::Remote, kind);
    }
    let git = spec(false, "git: {repoURL: elsewhere, files: [path: a]}", "x");
    assert_refused(expand_in(git, &[], &[]), Reason::Remote, "elsewhere");
}

#[test]
fn a_generators_template_and_then_the_patch_change_the_application() {
    let spec = yaml(
        "goTemplate: true
generators:
- list:
    elements: [{app: cart, files: [a.yaml]}]
    template: {metadata: {}, spec: {project: '', source: {path: 'own/{{.app}}'}}}
template:
  metadata: {name: '{{.app}}', namespace: other, labels: {'{{.app}}': 'yes'}}
  spec: {project: shop, source: {path: shared, targetRevision: main, helm: {valueFiles: [z.yaml]}}}
templatePatch: |
  spec:
    project: other
    source:
      targetRevision: null
      helm:
        valueFiles: {{- toYaml .files | nindent 8 }}",
    );
    let expected = json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": {"name": "cart", "namespace": "argocd", "labels": {"cart": "yes"}},
        "spec": {"project": "shop", "source": {"path": "own/cart", "helm": {"valueFiles": ["a.yaml"]}}},
    });
    assert_eq!(expand_in(spec, &[], &[]).unwrap()[0].application, expected);
}

#[test]
fn a_matrix_cannot_run_away() {
    let list = |key: &str| json!({"list": {"elements": (0..100).map(|n| json!({key: n})).collect::<Value>()}});
    let matrix = |first, second| json!({"matrix": {"generators": [first, second]}});
    let wide = spec(true, &matrix(list("a"), list("b")).to_string(), "x");
    assert_refused(expand_in(wide, &[], &[]), Reason::Tool, "5000 Applications");
    let deep = matrix(matrix(matrix(list("a"), list("b")), list("c")), list("d"));
    assert_refused(expand_in(spec(true, &deep.to_string(), "x"), &[], &[]), Reason::Values, "nest");
}

#[test]
fn a_malformed_set_is_refused() {
    for (generator, words) in [
        ("[]", "names no generator"),
        ("list: {elements: [a]}", "not a map"),
        ("list: {elements: [a: p, a: q]}", "two Applications the name `x`"),
        ("matrix: {generators: [clusters: {}]}", "exactly two"),
        ("merge: {generators: [clusters: {}, clusters: {}]}", "mergeKeys"),
        ("git: {directories: [path: '[']}", "`[`"),
    ] {
        assert_refused(expand_in(spec(false, generator, "x"), TREE, &[]), Reason::Values, words);
    }
    assert_refused(expand_in(json!(3), &[], &[]), Reason::Values, "no generators");
}
