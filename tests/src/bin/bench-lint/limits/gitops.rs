//! Flux and Argo CD objects that multiply without end.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::{Case, write};

pub(super) const CASES: &[Case] = &[
    Case { name: "Applications 40 deep", make: |folder| tree(folder, 40, 1), words: "32" },
    Case { name: "Applications that deploy 150 more, two deep", make: wide_tree, words: "10000" },
    Case { name: "A matrix of 4,000 by 4,000", make: matrix, words: "5000 Applications" },
    Case {
        name: "4,000 Applications of 1 MB each",
        make: |folder| set(folder, rows(4000), r#"{{ repeat 1000000 "a" }}"#),
        words: "128 MiB",
    },
    Case {
        name: "4,000 Applications with 9,000 idle loop turns each",
        make: |folder| {
            let idle = "{{ if . }}{{ end }}".repeat(200);
            set(folder, rows(4000), &format!("{{{{ range 9000 }}}}{idle}{{{{ end }}}}"))
        },
        words: "limit of",
    },
    Case {
        name: "A template that doubles a string 100 times",
        make: |folder| {
            set(folder, rows(1), r#"{{ $a := "a" }}{{ range 100 }}{{ $a = print $a $a }}{{ end }}"#)
        },
        words: "1 MiB",
    },
    Case {
        name: "A template that nests a list 9,000 deep",
        make: |folder| {
            set(folder, rows(1), "{{ $a := 1 }}{{ range 9000 }}{{ $a = list $a }}{{ end }}")
        },
        words: "64",
    },
    Case {
        name: "A template with three loops of 9,000 in one another",
        make: |folder| {
            set(folder, rows(1), &("{{ range 9000 }}".repeat(3) + &"{{ end }}".repeat(3)))
        },
        words: "10000 loop turns",
    },
    Case {
        name: "A template with 30,000 `else if`",
        make: |folder| {
            set(
                folder,
                rows(1),
                &format!("{{{{ if 0 }}}}{}{{{{ end }}}}", "{{ else if 0 }}".repeat(30_000)),
            )
        },
        words: "64",
    },
    Case {
        name: "A template with 100,000 brackets",
        make: |folder| {
            set(
                folder,
                rows(1),
                &format!("{{{{ {}1{} }}}}", "(".repeat(100_000), ")".repeat(100_000)),
            )
        },
        words: "depth",
    },
    Case {
        name: "Flux variables 100,000 deep",
        make: |folder| substituted(folder, &("${b:-".repeat(100_000) + &"}".repeat(100_000))),
        words: "limit of 32",
    },
    Case {
        name: "A Flux variable of 100 KB, put into itself",
        make: |folder| substituted(folder, "${a//a/${a}}"),
        words: "16 MiB",
    },
    Case {
        name: "A Flux pattern of 1,000 stars, on a variable of 100 KB",
        make: |folder| substituted(folder, &format!("${{a##{}b}}", "*a".repeat(1000))),
        words: "16 MiB",
    },
];

pub(super) fn application(name: &str, path: &str) -> Value {
    json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": {"name": name, "namespace": "argocd"},
        "spec": {"source": {"repoURL": "https://git.example.com/shop.git", "path": path}},
    })
}

/// Each level's folder has `width` Applications, which all deploy the next level's.
fn tree(folder: &Path, depth: usize, width: usize) -> Result<&'static str> {
    for level in 0..depth {
        for number in 0..width {
            let next = application(&format!("a{level}-{number}"), &(level + 1).to_string());
            write(folder, &format!("{level}/{number}.yaml"), next)?;
        }
    }
    write(folder, &format!("{depth}/app.yaml"), crate::scale::workload_with_budget(0))
}

fn wide_tree(folder: &Path) -> Result<&'static str> {
    for parent in 0..150 {
        let path = format!("teams/{parent}");
        write(folder, &format!("root/{parent}.yaml"), application(&format!("a{parent}"), &path))?;
        let children = (0..150).map(|child| application(&format!("a{parent}-{child}"), "app"));
        write(
            folder,
            &format!("{path}/all.yaml"),
            String::from_iter(children.map(|it| it.to_string())),
        )?;
    }
    write(folder, "app/app.yaml", crate::scale::workload_with_budget(0))
}

fn rows(count: usize) -> Value {
    let elements = (0..count).map(|number| json!({"n": number.to_string()}));
    json!({"list": {"elements": Value::from_iter(elements)}})
}

fn matrix(folder: &Path) -> Result<&'static str> {
    let other: Value = serde_json::from_str(&rows(4000).to_string().replace("\"n\"", "\"m\""))?;
    set(folder, json!({"matrix": {"generators": [rows(4000), other]}}), "")
}

fn set(folder: &Path, generator: Value, template: &str) -> Result<&'static str> {
    let mut set = application("set", "");
    let mut each = application("a{{ .n }}", "app");
    each["spec"]["project"] = template.into();
    set["kind"] = "ApplicationSet".into();
    set["spec"] = json!({"goTemplate": true, "generators": [generator], "template": each});
    write(folder, "set.yaml", set)
}

fn substituted(folder: &Path, text: &str) -> Result<&'static str> {
    let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"a": text}});
    write(folder, "app/map.yaml", map)?;
    let kustomization = json!({
        "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
        "kind": "Kustomization",
        "metadata": {"name": "app", "namespace": "flux-system"},
        "spec": {
            "path": "./app",
            "sourceRef": {"kind": "GitRepository", "name": "flux-system"},
            "postBuild": {"substitute": {"a": "a".repeat(100_000)}},
        },
    });
    write(folder, "cluster/app.yaml", kustomization)
}
