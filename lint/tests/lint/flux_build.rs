//! What Seaworthy makes of a Flux Kustomization, against what the real `flux build` makes of it.

use std::collections::BTreeMap;
use std::process::Command;

use seaworthy::unstable::rendered_objects;
use seaworthy_builders::yaml::{budget, deployment, with_metadata};
use seaworthy_document::yaml::read_documents;
use serde_json::Value;

use crate::project::{Project, Run};

const KUSTOMIZATION: &str = "apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: shop, namespace: flux-system}
spec:
  interval: 10m
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./apps
";

/// Objects by kind, namespace and name.
type Objects = BTreeMap<String, Value>;

/// Builds `apps` with these further fields in the Kustomization's `spec`, and checks that both
/// programs give the same objects, whose names are `expected`.
#[track_caller]
fn agreed(spec: &str, files: &[(&str, &str)], expected: &[&str]) -> Objects {
    let project = Project::of(files);
    let fields: String = spec.lines().map(|line| format!("  {line}\n")).collect();
    project.write("cluster/shop.yaml", format!("{KUSTOMIZATION}{fields}"));
    let ours = by_name(rendered_objects(&project.path("")).unwrap());
    let theirs = by_name(flux_build(&project));
    assert_eq!(theirs.keys().collect::<Vec<_>>(), expected, "Flux's objects");
    assert_eq!(ours.keys().collect::<Vec<_>>(), expected, "Seaworthy's objects");
    for (name, object) in &theirs {
        assert!(ours[name] == *object, "{name}\nours: {:#}\nFlux's: {object:#}", ours[name]);
    }
    ours
}

fn flux_build(project: &Project) -> Vec<Value> {
    let mut flux = Command::new("flux");
    flux.current_dir(project.path("")).env("KUBECONFIG", project.path("no-kubeconfig"));
    flux.args(["build", "kustomization", "shop", "--dry-run", "--path", "apps"]);
    flux.args(["--kustomization-file", "cluster/shop.yaml"]);
    // The command reads `.sourceignore` files only when it is given a pattern of its own.
    flux.args(["--ignore-paths", "no-such-file"]);
    let run = Run::of(&mut flux);
    assert_eq!(run.code, 0, "{run:?}");
    let documents = read_documents(run.stdout.as_bytes()).unwrap();
    documents.iter().map(|document| document.root().to_json()).collect()
}

/// Leaves out the Kustomization itself, and each program's own marks on an object.
fn by_name(objects: Vec<Value>) -> Objects {
    let mut named = Objects::new();
    for mut object in objects.into_iter().filter(|object| object["kind"] != "Kustomization") {
        let metadata = object["metadata"].as_object_mut().unwrap();
        for (field, key) in [
            ("labels", "kustomize.toolkit.fluxcd.io/name"),
            ("labels", "kustomize.toolkit.fluxcd.io/namespace"),
            ("annotations", "config.kubernetes.io/origin"),
        ] {
            let Some(Value::Object(map)) = metadata.get_mut(field) else { continue };
            map.remove(key);
            if map.is_empty() {
                metadata.remove(field);
            }
        }
        let parts =
            [&object["kind"], &object["metadata"]["namespace"], &object["metadata"]["name"]];
        let name = parts.iter().filter_map(|part| part.as_str()).collect::<Vec<_>>().join("/");
        assert!(named.insert(name.clone(), object).is_none(), "{name} is there twice");
    }
    named
}

#[test]
#[ignore = "needs flux and kustomize"]
fn a_generated_kustomization_takes_nested_ones_whole_and_obeys_sourceignore() {
    let as_json = r#"{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "json"}}"#;
    agreed(
        "",
        &[
            (
                "apps/cart.yaml",
                &format!("{}---\n{}", deployment("cart", 2), budget("cart", "minAvailable: 1")),
            ),
            ("apps/deep/er/mail.yml", &deployment("mail", 1)),
            ("apps/settings.json", as_json),
            ("apps/search/kustomization.yaml", "namePrefix: eu-\nresources: [app.yaml, inner]\n"),
            ("apps/search/app.yaml", &deployment("search", 3)),
            ("apps/search/unlisted.yaml", &deployment("unlisted", 1)),
            ("apps/search/inner/kustomization.yaml", "resources: [app.yaml]\n"),
            ("apps/search/inner/app.yaml", &deployment("index", 1)),
            ("apps/.sourceignore", "drafts/\n*.old.yaml\n!kept.old.yaml\n"),
            ("apps/drafts/next.yaml", &deployment("next", 1)),
            ("apps/gone.old.yaml", &deployment("gone", 1)),
            ("apps/kept.old.yaml", &deployment("kept", 1)),
        ],
        &[
            "Deployment/cart",
            "Deployment/eu-index",
            "Deployment/eu-search",
            "Deployment/kept",
            "Deployment/mail",
            "PodDisruptionBudget/cart",
        ],
    );
}

#[test]
#[ignore = "needs flux and kustomize"]
fn the_namespace_and_affixes_replace_the_files_own() {
    let namespace = "apiVersion: v1\nkind: Namespace\nmetadata: {name: old}\n";
    agreed(
        "targetNamespace: shop\nnamePrefix: new-\nnameSuffix: -eu",
        &[
            (
                "apps/kustomization.yaml",
                "namespace: old\nnamePrefix: old-\nresources: [../base, namespace.yaml]\n",
            ),
            ("apps/namespace.yaml", namespace),
            ("base/kustomization.yaml", "namePrefix: base-\nresources: [app.yaml]\n"),
            ("base/app.yaml", &deployment("cart", 2)),
        ],
        &["Deployment/shop/new-base-cart-eu", "Namespace/shop"],
    );
}

#[test]
#[ignore = "needs flux and kustomize"]
fn patches_of_both_kinds_come_after_the_files_own() {
    let spec = "patches:
- patch: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: cart}
    spec:
      replicas: 5
      template: {spec: {containers: [{name: app, args: [serve]}]}}
- target: {kind: Deployment, name: 'ca.*|mail'}
  patch: '- {op: add, path: /spec/minReadySeconds, value: 10}'
- target: {kind: PodDisruptionBudget}
  patch: |
    $patch: delete
    apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: any}";
    let own = "resources: [cart.yaml, search.yaml, ../pdb.yaml]
patches:
- target: {kind: Deployment}
  patch: '- {op: replace, path: /spec/replicas, value: 4}'
";
    let objects = agreed(
        spec,
        &[
            ("apps/kustomization.yaml", own),
            ("apps/cart.yaml", &deployment("cart", 1)),
            ("apps/search.yaml", &deployment("search", 1)),
            ("pdb.yaml", &budget("cart", "minAvailable: 1")),
        ],
        &["Deployment/cart", "Deployment/search"],
    );
    assert_eq!(objects["Deployment/cart"]["spec"]["replicas"], 5);
    assert_eq!(objects["Deployment/search"]["spec"]["replicas"], 4);
}

/// Flux's versions differ on a field that only the file's entry sets, so there is none here.
#[test]
#[ignore = "needs flux and kustomize"]
fn images_override_the_files_own_by_name() {
    let digest = "0123456789abcdef".repeat(4);
    let spec = format!(
        "images:
- {{name: registry.example/cart, newName: mirror.example/cart, newTag: '2.0'}}
- {{name: registry.example/mail, digest: 'sha256:{digest}'}}"
    );
    let own = "resources: [app.yaml]
images:
- {name: registry.example/cart, newTag: '1.9'}
- {name: registry.example/search, newTag: '1.9'}
";
    let apps = ["cart", "mail", "search"].map(|name| deployment(name, 1)).join("---\n");
    let objects = agreed(
        &spec,
        &[("apps/kustomization.yaml", own), ("apps/app.yaml", &apps)],
        &["Deployment/cart", "Deployment/mail", "Deployment/search"],
    );
    let image = objects["Deployment/cart"].pointer("/spec/template/spec/containers/0/image");
    assert_eq!(image.unwrap(), "mirror.example/cart:2.0");
}

#[test]
#[ignore = "needs flux and kustomize"]
fn components_are_added_to_a_generated_kustomization() {
    let component = "apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [pdb.yaml]
replicas: [{name: cart, count: 3}]
";
    let objects = agreed(
        "components: [../parts/spare, ../parts/absent]\nignoreMissingComponents: true",
        &[
            ("apps/cart.yaml", &deployment("cart", 1)),
            ("parts/spare/kustomization.yaml", component),
            ("parts/spare/pdb.yaml", &budget("cart", "minAvailable: 1")),
        ],
        &["Deployment/cart", "PodDisruptionBudget/cart"],
    );
    assert_eq!(objects["Deployment/cart"]["spec"]["replicas"], 3);
}

#[test]
#[ignore = "needs flux and kustomize"]
fn common_metadata_reaches_neither_selectors_nor_pods() {
    let objects = agreed(
        "commonMetadata:\n  labels: {app: other, tier: '1'}\n  annotations: {owner: blue}",
        &[(
            "apps/cart.yaml",
            &with_metadata(&deployment("cart", 1), "labels: {app: cart, own: x}"),
        )],
        &["Deployment/cart"],
    );
    assert_eq!(objects["Deployment/cart"]["metadata"]["labels"]["app"], "other");
}

const VARIABLES: &str = r#"postBuild:
  substitute: {app: cart, count: '3', host: Shop.example.com, live: 'true', lines: "a\nb", blank: ''}"#;

fn config_map(name: &str, metadata: &str, data: &str) -> String {
    format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n  {metadata}\ndata:\n{data}"
    )
}

#[test]
#[ignore = "needs flux and kustomize"]
fn every_form_of_variable_is_substituted() {
    let forms = r#"  plain: ${app} $app $${app} $$
  defaults: ${no:=a} ${no:-b} ${no=c} ${no:+d} ${blank:?e} ${app:=f} ${no:-${app}-g}
  length: x${#app}
  cases: ${app^} ${app^^} ${host,} ${host,,}
  substrings: ${app:1} ${app:1:2}
  trims: ${host#*.} ${host##*.} ${host%.*} ${host%%.*}
  replacements: ${host/./-} ${host//./-} ${app/#c/p} ${app/%t/d}
  newlines: ${lines}
  ${app}-key: |
    first ${app}
    second "${host}"
"#;
    let cart =
        deployment("cart", 1).replace("replicas: 1", "replicas: \"${count}\"\n  paused: ${live}");
    let objects = agreed(
        VARIABLES,
        &[("apps/forms.yaml", &config_map("${app}-forms", "", forms)), ("apps/cart.yaml", &cart)],
        &["ConfigMap/cart-forms", "Deployment/cart"],
    );
    assert_eq!(objects["Deployment/cart"]["spec"]["replicas"], 3);
}

#[test]
#[ignore = "needs flux and kustomize"]
fn a_label_or_annotation_turns_substitution_off() {
    let off = |field: &str| {
        let metadata = format!("{field}: {{kustomize.toolkit.fluxcd.io/substitute: disabled}}");
        config_map(field, &metadata, "  script: echo ${app} ${list[@]} $$\n")
    };
    let objects = agreed(
        VARIABLES,
        &[("apps/a.yaml", &off("annotations")), ("apps/b.yaml", &off("labels"))],
        &["ConfigMap/annotations", "ConfigMap/labels"],
    );
    assert_eq!(objects["ConfigMap/labels"]["data"]["script"], "echo ${app} ${list[@]} $$");
}

#[test]
#[ignore = "needs flux and kustomize"]
fn with_no_variables_not_even_a_default_is_substituted() {
    let file = config_map("cart", "", "  size: ${size:=3} $$\n");
    let objects = agreed("postBuild: {}", &[("apps/a.yaml", &file)], &["ConfigMap/cart"]);
    assert_eq!(objects["ConfigMap/cart"]["data"]["size"], "${size:=3} $$");
}

#[test]
#[ignore = "needs flux and kustomize"]
fn substitution_comes_after_patches_and_generators() {
    let spec = format!(
        "{VARIABLES}
targetNamespace: shop
patches:
- target: {{kind: Deployment}}
  patch: '- {{op: replace, path: /spec/replicas, value: \"${{count}}\"}}'"
    );
    let own = "resources: [cart.yaml]
generatorOptions: {disableNameSuffixHash: true}
configMapGenerator: [{name: settings, literals: ['host=${host}']}]
";
    let objects = agreed(
        &spec,
        &[("apps/kustomization.yaml", own), ("apps/cart.yaml", &deployment("cart", 1))],
        &["ConfigMap/shop/settings", "Deployment/shop/cart"],
    );
    assert_eq!(objects["Deployment/shop/cart"]["spec"]["replicas"], 3);
}
