//! CustomResourceDefinitions and APIServices.

use super::field::{Field, require_unique};
use super::names::Format;
use crate::behavior::apiserver::schema::values::Expected;

const TYPES: &[&str] = &["array", "boolean", "integer", "number", "object", "string"];

pub(super) fn validate_api_service(root: Field<'_>) {
    let spec = root.get("spec");
    let version = spec.get("version").require().matches(Format::LetterLabel);
    require_name(root, version, spec.get("group").matches(Format::Subdomain));
    spec.get("groupPriorityMinimum").require().within(1..=20_000);
    spec.get("versionPriority").require().within(1..=1000);
    if spec.get("service").is_mapping() {
        spec.get("service").require_all(&["name", "namespace"]);
        spec.get("service").get("port").port_number();
    }
}

pub(super) fn validate_definition(root: Field<'_>) {
    let (spec, names) = (root.get("spec"), root.get("spec").get("names"));
    let group = spec.get("group").require().matches(Format::Subdomain);
    require_name(root, names.get("plural").require().matches(Format::LetterLabel), group);
    names.get("kind").require();
    names.get("singular").matches(Format::LetterLabel);
    for name in names.get("shortNames").items().chain(names.get("categories").items()) {
        name.require().matches(Format::LetterLabel);
    }
    spec.get("scope").require().one_of(&["Cluster", "Namespaced"]);

    let versions = spec.get("versions").require();
    require_unique(versions.items().map(|version| version.get("name")));
    let is_stored = |version: &Field<'_>| !version.get("storage").is_off();
    if versions.has_items() && versions.items().filter(is_stored).count() != 1 {
        versions.refuse("has not exactly one version with storage: true", "mark one as stored");
    }
    for version in versions.items() {
        version.get("name").require().matches(Format::LetterLabel);
        for column in version.get("additionalPrinterColumns").items() {
            column.require_all(&["name", "jsonPath"]);
            column
                .get("type")
                .require()
                .one_of(&["boolean", "date", "integer", "number", "string"]);
        }
        let schema = version.get("schema").get("openAPIV3Schema");
        if schema.is_absent() {
            schema.require();
        } else {
            validate_schema(schema);
        }
    }
}

fn require_name<'a>(root: Field<'a>, first: Field<'a>, group: Field<'a>) {
    let name = root.get("metadata").get("name");
    if let (Some(written), Some(first), Some(group)) =
        (name.text(), first.text(), group.text_or(""))
        && written.strip_prefix(first).and_then(|rest| rest.strip_prefix('.')) != Some(group)
    {
        name.refuse(format_args!("is not {first}.{group}"), "make it agree with the spec");
    }
}

/// A schema must be structural: it gives each field a type.
fn validate_schema(schema: Field<'_>) {
    if !schema.expect(Expected::Mapping).is_mapping() && !schema.is_absent() {
        return;
    }
    let mut may_lack_type = false;
    for (key, value) in schema.entries() {
        match key {
            "description" | "format" | "pattern" | "type" => drop(value.expect(Expected::String)),
            "enum" | "required" => drop(value.expect(Expected::List)),
            "properties" => {
                value.expect(Expected::Mapping).entries().for_each(|(_, it)| validate_schema(it))
            }
            "items" if !value.is_absent() => validate_schema(value),
            "additionalProperties" if !value.is_true() && !value.is_off() => validate_schema(value),
            "x-kubernetes-list-type" => drop(value.one_of(&["atomic", "map", "set"])),
            "x-kubernetes-map-type" => drop(value.one_of(&["atomic", "granular"])),
            "x-kubernetes-list-map-keys" => validate_map_keys(value, schema.get("items")),
            "x-kubernetes-int-or-string" | "x-kubernetes-preserve-unknown-fields" => {
                may_lack_type |= !value.is_off();
            }
            _ => {}
        }
    }
    let schema_type = schema.get("type").one_of(TYPES);
    if !may_lack_type {
        schema_type.require();
    }
    if schema_type.is("array") && schema.get("items").is_absent() {
        schema.get("items").require();
    }
}

fn validate_map_keys<'a>(keys: Field<'a>, item: Field<'a>) {
    let properties = item.get("properties");
    for key in keys.items().filter(|_| properties.is_mapping()) {
        if key.text_or("").is_some_and(|text| properties.entries().all(|(name, _)| name != text)) {
            key.refuse("is no property of the list's items", "name one of those");
        }
    }
}
