//! Custom resources under a CRD. `tests/tests/admission` compares each keyword with a real server.

use seaworthy_policies::Severity::{Error, Warning};
use serde_json::{Value, json};

use crate::support::*;

fn definition() -> Value {
    let spec = "{type: object, required: [size], properties: {
        size: {type: integer, maximum: 9, x-kubernetes-validations: [{rule: self >= oldSelf, message: it cannot shrink}]},
        colour: {type: string, enum: [Red, Blue], default: Red}},
        x-kubernetes-validations: [{rule: \"self.colour == 'Red' || self.size > 1\", message: too small for blue}]}";
    object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com")
        .with(
            "/spec",
            "{group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}}",
        )
        .with(
            "/spec/versions",
            "[{name: v1, served: true, storage: true}, {name: v1alpha1, served: false, schema: {openAPIV3Schema: {type: object}}}]",
        )
        .with(
            "/spec/versions/0/schema/openAPIV3Schema",
            &format!("{{type: object, properties: {{spec: {spec}}}}}"),
        )
}

fn widget(spec: &str) -> Value {
    object("example.com/v1", "Widget", "first").with("/spec", spec)
}

fn checked(widget: Value) -> World {
    world([definition(), widget]).config("ruleset: 2")
}

#[test]
fn an_unknown_field_is_a_warning_and_needs_the_crd() {
    checked(widget("{size: 1, color: Red}")).says("field-unknown", Warning, "did you mean colour?");
    world([widget("{size: 1, color: Red}")]).is_silent("field-unknown");
}

#[test]
fn values_and_rules_are_checked_once_defaults_are_filled_in() {
    checked(widget("{size: 1}")).is_silent("field-invalid");
    checked(widget("{size: '${SIZE}', colour: Blue}")).is_silent("field-invalid");
    for (spec, expected) in [
        ("{}", "spec.size is required"),
        ("{size: 10}", "is 10 and not 9 or less"),
        ("{size: 1, colour: red}", "write Red"),
        ("{size: 1, colour: Blue}", "spec fails a rule of the CRD: too small for blue"),
    ] {
        checked(widget(spec)).says("field-invalid", Error, expected);
    }
}

#[test]
fn a_version_that_is_not_served_is_refused() {
    let old = widget("{}").with("/apiVersion", "example.com/v1alpha1");
    checked(old).says("field-invalid", Error, "the CRD serves only v1");
}

#[test]
fn an_update_meets_the_rules_on_change_and_may_keep_what_is_there() {
    let over = |spec| checked(widget(spec)).stored([widget("{size: 12}")]);
    over("{size: 3}").says("immutable-field-changed", Error, "it cannot shrink");
    over("{size: 12, colour: Blue}").is_silent("field-invalid");
}

#[test]
fn the_nearest_of_several_copies_of_a_crd_counts() {
    let roomy = definition().with(
        "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/size/maximum",
        "99",
    );
    let world = World::default().file("old/crd.yaml", [definition()]).file("new/crd.yaml", [roomy]);
    let world =
        world.file("old/a.yaml", [widget("{size: 10}")]).file("new/a.yaml", [widget("{size: 11}")]);
    assert_eq!(world.map("field-invalid", |it| it.message.contains("is 10")), [true]);
}

#[test]
fn of_copies_that_are_equally_near_all_must_refuse_a_field() {
    let shape = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/shape";
    let later = definition().with(shape, "{type: object, properties: {sides: {type: integer}}}");
    let of = |spec| {
        let releases = World::default().file("releases/1.yaml", [definition()]);
        releases.file("releases/2.yaml", [later.clone()]).file("samples/a.yaml", [widget(spec)])
    };
    of("{size: 1, shape: {sides: 3}}").is_silent("field-unknown");
    let found = of("{size: 1, shape: {sieds: 3}}").map("field-unknown", |it| it.pointer.clone());
    assert_eq!(found, ["/spec/shape/sieds"]);
}

fn with_schema(schema: Value, spec: Value) -> World {
    let crd = definition().set("/spec/versions/0/schema/openAPIV3Schema/properties/spec", schema);
    world([crd, widget("{}").set("/spec", spec)]).config("ruleset: 2")
}

#[test]
fn a_pattern_that_cannot_be_tried_is_unchecked_and_decides_no_choice_of_forms() {
    // Only Go knows `\Q`.
    let (pattern, rule) = (r"^\Qa\E$", r"self.matches('^\\Qa\\E$')");
    for schema in [
        json!({"pattern": pattern}),
        json!({"oneOf": [{"pattern": pattern}, {"pattern": "b"}]}),
        json!({"not": {"anyOf": [{"pattern": pattern}]}}),
        json!({"x-kubernetes-validations": [{"rule": rule}]}),
    ] {
        let world = with_schema(schema.clone().set("/type", json!("string")), json!("b"));
        world.is_silent("field-invalid");
        let unchecked = world.unchecked("field-invalid").join("; ");
        assert!(unchecked.contains("does not compile here"), "{schema}: {unchecked}");
    }
}

#[test]
fn a_placeholder_in_nested_forms_decides_none_of_them() {
    let schema = json!({"type": "object", "not": {"anyOf": [{"properties": {"size": {"enum": ["small"]}}}]}});
    let schema = schema.set("/properties/size/type", json!("string"));
    with_schema(schema.clone(), json!({"size": "${SIZE}"})).is_silent("field-invalid");
    with_schema(schema, json!({"size": "small"})).says("field-invalid", Error, "forbids");
}
