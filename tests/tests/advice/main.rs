//! Each rule's advice, tried on a real API server.
//!
//! A bad manifest is applied and then its fixed form, as a user would do it. What the server then
//! stores must be what the fixed form gives when it is created afresh, or the help must warn.

#![allow(clippy::unwrap_used)]

mod examples;
mod kubectl;

use std::thread;

use seaworthy_tests::control_plane::{ControlPlane, Options, one_at_a_time};
use serde_json::{Value, json};

use self::examples::Example;
use self::kubectl::{Mode, Namespace};

const BOTH: &[Mode] = &[Mode::ClientSide, Mode::ServerSide];

/// The bad examples that never reach the store, with words from the refusal. All others must.
const REFUSED: &[(&str, &[Mode], &str)] = &[
    ("api-version-removed", BOTH, "no matches for kind"),
    ("env-duplicate", &[Mode::ServerSide], "duplicate entries for key"),
    ("api-version-removed.same-fields", BOTH, "no matches for kind"),
    ("env-duplicate.same-value", &[Mode::ServerSide], "duplicate entries for key"),
    ("field-invalid", BOTH, "must contain at least one letter"),
    ("field-unknown", &[Mode::ClientSide], "unknown field"),
    ("field-unknown", &[Mode::ServerSide], "field not declared in schema"),
    ("pdb-invalid", BOTH, "is invalid"),
    ("requests-exceed-limits", BOTH, "must be less than or equal to"),
    ("resources-misspelt", &[Mode::ClientSide], "unknown field"),
    ("resources-misspelt", &[Mode::ServerSide], "field not declared in schema"),
    ("selector-mismatch", BOTH, "does not match template"),
];

/// A field that the server defaulted for the bad form, and keeps. The help must name it.
const LEFT_OVER: &[(&str, &str)] = &[("image-tag-floating", "imagePullPolicy")];

/// A beta version that is off by default, so that a move from one that still works can be tried.
const DEPRECATED_APIS: &str = "--runtime-config=storage.k8s.io/v1beta1=true";

#[test]
#[ignore = "needs a control plane"]
fn advice_applies_as_it_stands_or_its_help_says_what_else_it_takes() {
    let examples = examples::all();
    for (name, ..) in REFUSED {
        assert!(examples.iter().any(|example| example.name == *name), "no example {name}");
    }
    let _lock = one_at_a_time();
    let api_server_flags = vec![DEPRECATED_APIS.to_owned()];
    let cluster = ControlPlane::start_with(Options {
        api_server_only: true,
        api_server_flags,
        api_server: None,
    });
    kubectl::define_custom_kinds(&cluster);
    let cluster_scoped = kubectl::cluster_scoped_kinds(&cluster);

    let example = examples.iter().find(|example| example.name == "hpa-replicas-conflict").unwrap();
    for (name, follows_help, replicas) in [("hasty", false, 1), ("careful", true, 7)] {
        let namespace = Namespace::create(&cluster, &cluster_scoped, name.to_owned());
        assert_eq!(replicas_once_removed(&namespace, example, follows_help), replicas);
    }

    let try_all = |mode: Mode| {
        let mut faults = Vec::new();
        for (number, example) in examples.iter().enumerate() {
            let name = format!("{mode:?}-{number}").to_lowercase();
            let namespace = Namespace::create(&cluster, &cluster_scoped, name);
            if let Err(fault) = try_advice(&namespace, example, mode) {
                faults.push(format!("{}, {mode:?}: {fault}\nhelp: {}", example.name, example.help));
            }
        }
        faults
    };
    let faults = thread::scope(|scope| {
        let client_side = scope.spawn(|| try_all(Mode::ClientSide));
        [try_all(Mode::ServerSide), client_side.join().unwrap()].concat()
    });
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

fn try_advice(namespace: &Namespace<'_>, example: &Example, mode: Mode) -> Result<(), String> {
    let meant = namespace
        .run("create --dry-run=server", &example.fixed)
        .map_err(|refusal| format!("the fixed form is refused: {refusal}"))?;

    let expected =
        REFUSED.iter().find(|(name, modes, _)| *name == example.name && modes.contains(&mode));
    match (namespace.run(mode.command(), &example.bad), expected) {
        (Ok(_), None) => {}
        (Err(refusal), Some((.., words))) if refusal.contains(words) => {}
        (Ok(_), Some(_)) => return Err("the bad example is no longer refused".to_owned()),
        (Err(refusal), _) => return Err(format!("the bad example is refused: {refusal}")),
    }

    let fault = match namespace.run(mode.command(), &example.fixed) {
        Ok(stored) if stored == meant => return Ok(()),
        Ok(stored) if differs_only_as_the_help_says(example, &stored, &meant) => return Ok(()),
        Ok(stored) => format!("the server stores\n{stored}\nand not\n{meant}"),
        Err(refusal) => format!("the change is refused: {refusal}"),
    };
    if example.is_safe_fix {
        return Err(format!("the fix is called safe, but {fault}"));
    }
    let is_immutable = fault.contains("field is immutable")
        || fault.contains("may not change fields")
        || fault.contains("updates to statefulset spec");
    let warning = if is_immutable { "immutable" } else { "kubectl replace" };
    if !example.help.contains(warning) {
        return Err(format!("the help does not say {warning:?}, but {fault}"));
    }
    if is_immutable {
        return Ok(());
    }
    // The help is about the object that changes. Replacing a claim beside it would drop its finalizer.
    let changed = example.fixed.iter().filter(|object| !example.bad.contains(object));
    namespace.run("replace", &Vec::from_iter(changed.cloned()))?;
    let stored = namespace.run("get", &example.fixed)?;
    if stored != meant {
        return Err(format!("kubectl replace leaves\n{stored}\nand not\n{meant}"));
    }
    Ok(())
}

fn differs_only_as_the_help_says(example: &Example, stored: &Value, meant: &Value) -> bool {
    let Some((_, field)) = LEFT_OVER.iter().find(|(name, _)| *name == example.name) else {
        return false;
    };
    !example.is_safe_fix
        && example.help.contains(field)
        && without(stored, field) == without(meant, field)
}

fn without(value: &Value, field: &str) -> Value {
    match value {
        Value::Array(items) => items.iter().map(|item| without(item, field)).collect(),
        Value::Object(fields) => {
            let kept = fields.iter().filter(|(key, _)| *key != field);
            kept.map(|(key, value)| (key.clone(), without(value, field))).collect()
        }
        scalar => scalar.clone(),
    }
}

/// What is left of 7 replicas, which an autoscaler has set, once the manifest no longer has a count.
fn replicas_once_removed(
    namespace: &Namespace<'_>,
    example: &Example,
    follows_help: bool,
) -> Value {
    const STEP: &str = "apply set-last-applied";
    namespace.run("apply", &example.bad).unwrap();
    namespace.patch("deployments/cart/scale", &json!({"spec": {"replicas": 7}}));
    if follows_help {
        assert!(example.help.contains(STEP), "{}", example.help);
        namespace.run(STEP, &example.fixed).unwrap();
    }
    let stored = namespace.run("apply", &example.fixed).unwrap();
    let deployment = stored.as_array().unwrap().iter().find(|it| it["kind"] == "Deployment");
    deployment.unwrap()["spec"]["replicas"].clone()
}
