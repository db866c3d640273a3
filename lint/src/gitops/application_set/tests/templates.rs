use std::process::Command;

use serde_json::{Value, json};

use super::{Generated, assert_refused, expand_in, names, spec, yaml};
use crate::report::{NotChecked, Reason};

const PARAMETERS: &str = "{app: Cart_v2, path: apps/eu/cart.yaml, size: 3, big: 12345678, \
                          live: true, zones: [b, a, b], m: {k: {deep: v}, z: ''}}";

/// Each template, and what Go with Sprig makes of it.
const SPRIG: &[(&str, &str)] = &[
    (r#"{{ .app | lower | replace "_" "-" | trunc 6 }} {{ trunc -2 .app }}"#, "cart-v v2"),
    (r#"{{ upper .app }} {{ title "a b-c" }} {{ substr 1 3 .app }}"#, "CART_V2 A B-C ar"),
    (r#"{{ trim " a " }}{{ trimAll "-" "-b-" }}{{ trimPrefix "x" "xc" | trimSuffix "y" }}"#, "abc"),
    (r#"{{ range $i, $z := .zones }}{{ if $i }},{{ end }}{{ $z }}{{ end }}"#, "b,a,b"),
    (r#"{{ with .no }}x{{ else with .m.k }}{{ .deep }}{{ $.size }}{{ end }}"#, "v3"),
    (r#"{{ $n := "a" }}{{ if .live }}{{ $n = "b" }}{{ end }} {{- $n -}} !"#, "b!"),
    (
        r#"{{ printf "%s-%03d-%v" .app (int .size) .live }} {{ print "a" 1 2 }}"#,
        "Cart_v2-003-true a1 2",
    ),
    (r#"{{ index .zones 1 }} {{ index .m "k" "deep" }} {{ slice .zones 1 }}"#, "a v [a b]"),
    (r#"{{ .no | default "d" }} {{ default "d" .m.z }} {{ default 1 .size }}"#, "d d 3"),
    (r#"{{ dig "m" "k" "deep" "d" . }} {{ dig "m" "no" "d" . }} {{ hasKey .m "z" }}"#, "v d true"),
    (r#"{{ ternary "y" "n" .live }} {{ coalesce .no .m.z "c" }} {{ empty .zones }}"#, "y c false"),
    (r#"{{ splitList "/" .path | last }} {{ (split "/" .path)._1 }}"#, "cart.yaml eu"),
    (
        r#"{{ .zones | uniq | sortAlpha | join "+" }} {{ first .zones }} {{ has "a" .zones }}"#,
        "a+b b true",
    ),
    (
        r#"{{ rest .zones }} {{ without .zones "b" }} {{ concat (list 1) (until 2) }}"#,
        "[a b] [a] [1 0 1]",
    ),
    (
        r#"{{ base .path }} {{ dir .path }} {{ ext .path }} {{ clean "a//b/../c/" }}"#,
        "cart.yaml apps/eu .yaml a/c",
    ),
    (
        r#"{{ quote .size .no }} {{ squote .app }} {{ toString .big }}"#,
        r#""3" 'Cart_v2' 1.2345678e+07"#,
    ),
    (r#"{{ .big }} {{ int .big }}"#, "1.2345678e+07 12345678"),
    (
        r#"{{ toJson .m }} {{ toJson (list .size "<") }}"#,
        r#"{"k":{"deep":"v"},"z":""} [3,"\u003c"]"#,
    ),
    (r#"{{ toYaml .m | nindent 1 }}"#, "\n k:\n   deep: v\n z: \"\""),
    (r#"{{ toYaml (list "on" "1" 2) }}"#, "- \"on\"\n- \"1\"\n- 2"),
    (r#"{{ (fromYaml "a: [b]").a }} {{ (fromJson "{\"a\":1}").a }}"#, "[b] 1"),
    (r#"{{ regexReplaceAll "(\\w+)/.*" .path "${1}x" }} {{ regexFind "\\d" .app }}"#, "appsx 2"),
    (r#"{{ regexMatch "^[\\w-.]+$" "a-b.c" }} {{ regexMatch "\\s" "\u00a0" }}"#, "true false"),
    (r#"{{ sha256sum "a" | trunc 8 }} {{ b64enc "a" }} {{ b64dec "YQ==" }}"#, "ca978112 YQ== a"),
    (r#"{{ add .size 1 "2" }} {{ sub 1 3 }} {{ div 7 2 }} {{ max 1 .size }}"#, "6 -2 3 3"),
    (r#"{{ merge (dict "z" "own") .m }} {{ keys (omit .m "k") }}"#, "map[k:map[deep:v] z:own] [z]"),
    (r#"{{ mergeOverwrite (deepCopy .m) (dict "k" (dict "e" 1)) }}"#, "map[k:map[deep:v e:1] z:]"),
    (r#"{{ kindIs "slice" .zones }} {{ kindOf .size }} {{ get .m "no" }}."#, "true float64 ."),
    (
        r#"{{ semverCompare ">=1.27, <2" "v1.30" }} {{ semverCompare "<1.2.0" "1.2.0" }}"#,
        "true false",
    ),
    (
        r#"{{ semverCompare ">=1.2" "1.3.0-eks" }} {{ semverCompare ">=1.2-0" "1.3.0-eks" }}"#,
        "false true",
    ),
];

fn with_template(template: &str) -> Value {
    spec(true, &format!("list: {{elements: [{PARAMETERS}]}}"), template)
}

fn run(template: &str) -> Result<Vec<Generated>, NotChecked> {
    expand_in(with_template(template), &[], &[])
}

#[test]
fn each_template_gives_its_result() {
    for (template, expected) in SPRIG {
        assert_eq!(names(run(template)), [*expected], "{template}");
    }
}

/// Helm has the same engine and the same Sprig as Argo CD.
#[test]
#[ignore = "needs helm"]
fn go_agrees_on_each_template() {
    let chart = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(chart.path().join(name), text).unwrap();
    let mut source = String::from("results:\n");
    for (number, (template, _)) in SPRIG.iter().enumerate() {
        source += &format!("{{{{ define \"{number}\" }}}}{template}{{{{ end }}}}\n");
        source += &format!("- {{{{ include \"{number}\" .Values.p | toJson }}}}\n");
    }
    std::fs::create_dir(chart.path().join("templates")).unwrap();
    write("templates/results.yaml", &source);
    write("Chart.yaml", "apiVersion: v2\nname: results\nversion: 1.0.0\n");
    write("values.yaml", &format!("p: {PARAMETERS}"));
    let output = Command::new("helm").arg("template").arg(chart.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let printed = yaml(&String::from_utf8(output.stdout).unwrap());
    for (number, (template, expected)) in SPRIG.iter().enumerate() {
        assert_eq!(printed["results"][number], *expected, "{template}");
    }
}

#[test]
fn names_are_normalized_and_slugified() {
    let template = r#"{{ normalize "_A b.C_" }} {{ slugify 9 "Feat/My.long one" }} {{ slugify 9 false "Feat/My.long" }}"#;
    assert_eq!(names(run(template)), ["a-b.c feat-my feat-my-l"]);
}

#[test]
fn a_missing_key_follows_the_option() {
    let with_option = |option: &str| {
        let mut spec = spec(true, "clusters: {values: {a: b}}", "{{.no}}|{{.values.no}}");
        spec["goTemplateOptions"] = json!([option]);
        expand_in(spec, &[], &[])
    };
    assert_eq!(names(with_option("missingkey=default")), ["<no value>|<no value>"]);
    assert_eq!(names(with_option("missingkey=zero")), ["<no value>|"]);
    assert_refused(with_option("missingkey=error"), Reason::Values, "no entry for key: no");
    assert_refused(with_option("other"), Reason::Values, "`other`");
}

#[test]
fn a_function_that_we_lack_is_named() {
    assert_refused(run("{{ randAlpha 3 }}"), Reason::Tool, "`randAlpha`");
    assert_refused(run(r#"{{ now | date "2006" }}"#), Reason::Tool, "`now`");
    assert_refused(run(r#"{{ $_ := set .m "a" 1 }}"#), Reason::Tool, "`set`");
    assert_refused(run(r#"{{ semverCompare "~1.2" "1.2.3" }}"#), Reason::Tool, "`semverCompare`");
    assert_refused(run("{{ upper .size }}"), Reason::Values, "`upper` fails");
    assert_refused(run("{{ .app "), Reason::Values, "a Go template fails");
}

#[test]
fn a_template_cannot_run_away() {
    for (template, words) in [
        (r#"{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}"#, "`template`"),
        ("{{ range 999999999 }}{{ end }}", "10000 loop turns"),
        (r#"{{ $s := "x" }}{{ range 99 }}{{ $s = print $s $s }}{{ end }}"#, "1 MiB"),
        ("{{ $l := 1 }}{{ range 60 }}{{ $l = list $l $l }}{{ end }}", "1 MiB"),
        ("{{ $l := 1 }}{{ range 9999 }}{{ $l = list $l }}{{ end }}", "64 levels"),
        (r#"{{ repeat 99999999999 "x" }}"#, "1 MiB"),
        (r#"{{ range 9999 }}{{ repeat 999 "x" }}{{ end }}"#, "1 MiB"),
        (r#"{{ range 9999 }}{{ $_ := repeat 999999 "x" }}{{ end }}"#, "128 MiB"),
    ] {
        assert_refused(run(template), Reason::Tool, words);
    }
    let chain = |count| "{{ if 0 }}".to_owned() + &"{{ else if 0 }}".repeat(count) + "{{ else }}";
    assert_refused(run(&chain(20_000)), Reason::Tool, "`else if`");
    let deepest = chain(64) + &"{{ if 1 }}".repeat(95) + "x" + &"{{ end }}".repeat(96);
    assert_eq!(names(run(&deepest)), ["x"]);
    assert_refused(run(&"{{ if 1 }}".repeat(20_000)), Reason::Values, "depth");
    assert_refused(run(&format!("{{{{ {} }}}}", "(".repeat(20_000))), Reason::Values, "depth");
}
