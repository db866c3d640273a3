//! What YAML means. One table is checked against the loader, and against kubectl itself.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::{assert_refused, read, results};

const HEAD: &str = "apiVersion: v1\nkind: Thing\nmetadata: {name: a}\n";

/// Text that follows [`HEAD`], and the value of its key `x`.
fn meanings() -> Vec<(&'static str, Value)> {
    vec![
        (
            "x: [y, N, Yes, NO, on, Off, TRUE, yEs]",
            json!([true, false, true, false, true, false, true, "yEs"]),
        ),
        ("x: {on: 1, n: 2, 1.10: 3, 0x10: 4}", json!({"true": 1, "false": 2, "1.1": 3, "16": 4})),
        ("x: [0644, 0o17, 089, -0x1F, 0b11, 1_000, +1]", json!([420, 15, 89, -31, 3, 1000, 1])),
        ("x: [1e3, 1.10, 3.0, .5, 1., 1_0.5]", json!([1000, 1.1, 3, 0.5, 1, 10.5])),
        (
            "x: [1:30, 2001-01-01, 1e400, 0x, -inf, 1.2.3]",
            json!(["1:30", "2001-01-01", "1e400", "0x", "-inf", "1.2.3"]),
        ),
        ("x: [~, Null, '', '3', \"no\"]", json!([null, null, "", "3", "no"])),
        ("x: [!!str 1, !!int '2', !other 3, ! 4]", json!(["1", 2, "3", "4"])),
        ("x: {a: 1}\nx: {b: 2}", json!({"b": 2})),
        ("m: &m {a: 1, b: 1}\nx: {a: 0, <<: *m, b: 2}", json!({"a": 1, "b": 2})),
        ("m: [&a {k: 1}, &b {k: 2, l: 2}]\nx: {<<: [*a, *b]}", json!({"k": 1, "l": 2})),
        ("m: &m {<<: {a: 1}, b: 2}\nx: {<<: *m}", json!({"a": 1, "b": 2})),
        ("x: {'<<': {a: 1}}", json!({"<<": {"a": 1}})),
        ("x: [&a 1, *a, &a 2, *a]", json!([1, 1, 2, 2])),
        ("x: {&k a: *k, b: &v c, *v : d}", json!({"a": "a", "b": "c", "c": "d"})),
        (r#"x: ["it\'s", "\\'", 'C:\', a\'b]"#, json!(["it's", "\\'", "C:\\", "a\\'b"])),
        ("x: [a:, {b:}, {\"c\":}]", json!(["a:", {"b:": null}, {"c": null}])),
        ("x: |\n  no final break", json!("no final break\n")),
        ("x: 1\n...\nx: 2", json!(1)),
    ]
}

/// Text that follows [`HEAD`], and the line and cause of its error.
const REFUSALS: [(&str, usize, &str); 14] = [
    ("x: @a", 4, "cannot start with '@' unless it is quoted"),
    ("x:\n  a:\u{A0}1\n  b: 2", 6, "no-break space"),
    ("x: .inf", 4, "no number .inf"),
    ("x: *a", 4, "*a has no anchor"),
    ("x: &a [*a]", 4, "inside its own anchor"),
    ("x: {<<: 1}", 4, "merges only a map"),
    ("x: {{ .Values.x }}", 4, "template"),
    ("x:\n\ty: 1", 5, "a tab cannot indent"),
    ("x: \"open\ny: 1\n", 4, "quoted scalar"),
    ("x: 1\nstray\n\ny: 1", 5, "expected ':'"),
    ("x: 1\ny: \u{1b}[0m", 5, "U+001B"),
    ("--- {a: 1}", 4, "only a comment after `---`"),
    ("----", 4, "only a comment after `---`"),
    ("items: [{apiVersion: v1, kind: List, items: []}]", 1, "List in a List"),
];

#[test]
fn yaml_has_its_version_1_1_meaning() {
    for (text, meaning) in meanings() {
        assert_eq!(read(format!("{HEAD}{text}"))[0]["x"], meaning, "{text}");
    }
}

#[test]
fn errors_name_their_line_and_cause() {
    for (text, line, cause) in REFUSALS {
        assert_refused(format!("{HEAD}{text}"), line, cause);
    }
    assert_refused("%YAML 1.1\n---\na: 1\n", 1, "%YAML header");
    assert_refused("a: &a 1\n---\nb: *a\n", 3, "has no anchor");
    assert_refused("  a: 1\nb: 2\n", 2, "check the indentation");
}

fn oddities() -> Vec<(String, Vec<u8>)> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/reading/dialect");
    let paths =
        std::fs::read_dir(folder).expect("a folder").map(|entry| entry.expect("an entry").path());
    paths.map(|path| (path.display().to_string(), std::fs::read(path).expect("a file"))).collect()
}

#[test]
fn oddities_that_strict_parsers_refuse_are_read() {
    assert_eq!(oddities().len(), 9);
    for (name, file) in oddities() {
        assert_eq!(read(file)[0]["spec"]["containers"][0]["image"], "a", "{name}");
    }
}

fn kubectl_reads(file: &[u8]) -> Option<Value> {
    let mut kubectl = Command::new("kubectl")
        .args(["patch", "--local", "--filename=-", "--type=merge", "--patch={}", "--output=json"])
        .env("KUBECONFIG", "/dev/null")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .expect("kubectl is on PATH");
    kubectl.stdin.take().expect("a pipe").write_all(file).expect("kubectl reads its input");
    let output = kubectl.wait_with_output().ok().filter(|output| output.status.success())?;
    serde_json::from_slice(&output.stdout).ok()
}

#[test]
#[ignore = "needs kubectl"]
fn kubectl_agrees() {
    let texts = meanings().into_iter().map(|(text, _)| text).chain(REFUSALS.map(|(text, ..)| text));
    let files = texts.map(|text| (text.to_owned(), format!("{HEAD}{text}").into_bytes()));
    for (name, file) in files.chain(oddities()) {
        let ours = results(&file).into_iter().collect::<Result<Vec<_>, _>>().ok();
        assert_eq!(ours, kubectl_reads(&file).map(|object| vec![object]), "{name}");
    }
}
