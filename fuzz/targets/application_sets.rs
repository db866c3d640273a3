//! A template, and after a `;` a generator in YAML. It is expanded in both of Argo CD's styles.
#![no_main]

use std::sync::LazyLock;

use seaworthy::Files;
use seaworthy::unstable::applications;
use seaworthy_document::yaml::read_documents;
use serde_json::json;

const LIST: &str = "list: {elements: [{app: Cart_v2, path: apps/eu/cart.yaml, size: 3, big: 12345678, \
                    live: true, zones: [b, a, é], m: {k: {deep: v}, z: ''}}]}";

static FILES: LazyLock<Files> = LazyLock::new(|| {
    let mut files = Files::in_memory("/repository");
    files.set("apps/cart/config.yaml", "team: {name: blue, ids: [7, 12345678]}");
    files.set("apps/search/eu/config.json", r#"[{"team": {"name": "red"}}, {"team": null}]"#);
    files
});

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (template, generator) = input.split_once(';').unwrap_or((input, LIST));
    let Ok(documents) = read_documents(generator.as_bytes()) else { return };
    let generators = Vec::from_iter(documents.iter().map(|it| it.root().to_json()));
    let cluster = json!({
        "metadata": {"labels": {"env": "prod"}, "annotations": {"zone": "a"}},
        "stringData": {"name": "Prod_EU", "server": "https://eu.example.com"},
    });
    let zero = ["missingkey=zero"];
    for mut spec in [
        json!({"goTemplate": false}),
        json!({"goTemplate": true}),
        json!({"goTemplate": true, "goTemplateOptions": zero, "templatePatch": template}),
    ] {
        spec["generators"] = generators.clone().into();
        spec["template"] = json!({"metadata": {"name": template}, "spec": {}});
        let set = json!({"metadata": {"namespace": "argocd"}, "spec": spec});
        for application in
            applications(&set, &FILES, std::slice::from_ref(&cluster)).iter().flatten()
        {
            assert_eq!(application["metadata"]["namespace"], "argocd");
        }
    }
});
