//! Files of settings.

use std::collections::BTreeMap;

use seaworthy_document::yaml::read_typed;
use serde::Deserialize;

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Settings {
    kube_version: String,
    replicas: u32,
    paths: Vec<String>,
    rules: BTreeMap<String, Level>,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Off,
    Warning,
}

#[test]
fn nothing_means_the_defaults() {
    for file in ["", "# nothing\n", "---\n---\n", "{}", "rules:\npaths:\nreplicas:\n"] {
        assert_eq!(read_typed(file.as_bytes()), Ok(Settings::default()), "{file}");
    }
}

#[test]
fn values_mean_what_was_written() {
    let file = "%YAML 1.2\n---\n# ours\nkubeVersion: 1.30\nreplicas: '3'\npaths: 010\nrules: {no: off}\n---\n";
    let expected = || Settings {
        kube_version: "1.30".into(),
        replicas: 3,
        paths: vec!["010".into()],
        rules: [("no".into(), Level::Off)].into(),
    };
    for line_break in ["\n", "\r\n", "\r"] {
        assert_eq!(read_typed(file.replace('\n', line_break).as_bytes()), Ok(expected()));
    }
}

#[test]
fn errors_name_the_line_and_suggest() {
    for (file, message) in [
        ("replicas: 1\nrule:\n", "line 2: unknown key `rule`; did you mean `rules`?"),
        ("rules:\n  a: warn\n", "line 2: rules.a: unknown value `warn`; did you mean `warning`?"),
        (
            "rules:\n  a: x\n",
            "line 2: rules.a: unknown value `x`; expected one of `off`, `warning`",
        ),
        ("\npaths: {a: b}", "line 2: paths: expected a list, found a map"),
        ("- a", "line 1: expected a map, found a list"),
        ("paths: a\npaths: b", "line 1: the key `paths` is set again below"),
        ("paths: a\n---\npaths: b", "line 3: the file may hold only one document"),
    ] {
        assert_eq!(read_typed::<Settings>(file.as_bytes()).unwrap_err().to_string(), message);
    }
}
