//! The OpenAPI validation of a custom resource, once it is pruned and defaulted.

use foldhash::HashSet;
use seaworthy_document::Node;
use serde_json::Value as Json;

use super::formats::has_format;
use super::schema::{Constraints, Schema};
use crate::behavior::apiserver::cel::regex::Patterns;
use crate::behavior::apiserver::schema::values::{
    Expected, is_unknown, quoted, refuse_enum, refuse_type,
};
use crate::behavior::apiserver::validation::names::Format;
use crate::model::{FieldErrorType, FieldErrors};
use crate::pointer::{PointerBuf, dotted};
use crate::wording::count;

/// A value, and what it was before an update.
pub(super) type Pair<'v> = (&'v Json, Option<&'v Json>);

pub(super) struct Validated {
    /// The CEL rules cannot run on values of the wrong shape.
    pub(super) can_run_rules: bool,
    /// The reason for each check that could not be run.
    pub(super) unchecked: Vec<String>,
}

pub(super) fn validate(
    root: Node<'_>,
    pair: Pair<'_>,
    schema: &Schema,
    errors: &mut FieldErrors<'_>,
) -> Validated {
    let mut walk = Walk { at: PointerBuf::new(), ..Walk::default() };
    walk.value(pair, schema);
    let can_run_rules = walk.faults.iter().all(|(_, fault)| matches!(fault, Fault::Other(..)));
    for (pointer, fault) in walk.faults {
        match (fault, root.at(pointer.as_str())) {
            (Fault::Type(expected), Some(node)) => refuse_type(node, expected, errors),
            (Fault::Enum(values), Some(node)) if values.iter().all(Json::is_string) => {
                refuse_enum(node, &Vec::from_iter(values.iter().filter_map(Json::as_str)), errors);
            }
            (Fault::Enum(values), _) => {
                let message = format!("is none of {}", Json::from(values));
                errors.add(FieldErrorType::Invalid, pointer, &message).help("write one of those");
            }
            (Fault::Missing, _) => {
                let message =
                    "is required by the CRD and missing, so the API server refuses the object";
                errors.add(FieldErrorType::Invalid, pointer, message).help("give it a value");
            }
            (Fault::Other(fault, help), _) => {
                let message = format!("{fault}, so the API server refuses the object");
                errors.add(FieldErrorType::Invalid, pointer, &message).help(help);
            }
            (Fault::Type(_), None) => {}
        }
    }
    let unchecked = walk.untried.map(|at| {
        let field = dotted(at.as_str());
        format!("the pattern of its CRD for {field} does not compile here or is too large")
    });
    Validated { can_run_rules, unchecked: Vec::from_iter(unchecked) }
}

enum Fault<'s> {
    Type(Expected),
    Enum(&'s [Json]),
    Missing,
    /// What is wrong, and the help.
    Other(String, String),
}

#[derive(Default)]
struct Walk<'s> {
    at: PointerBuf,
    faults: Vec<(PointerBuf, Fault<'s>)>,
    has_met_placeholder: bool,
    patterns: Patterns,
    /// The first field whose pattern could not be tried.
    untried: Option<PointerBuf>,
}

impl<'s> Walk<'s> {
    /// More than are ever reported.
    const MOST_FAULTS: usize = 200;

    fn add(&mut self, fault: Fault<'s>) {
        if self.faults.len() < Self::MOST_FAULTS {
            self.faults.push((self.at.clone(), fault));
        }
    }

    fn refuse(&mut self, fault: impl Into<String>, help: impl Into<String>) {
        self.add(Fault::Other(fault.into(), help.into()));
    }

    fn under(&mut self, token: &str, work: impl FnOnce(&mut Self)) {
        self.at.push_back(token);
        work(self);
        self.at.pop_back();
    }

    fn value(&mut self, (value, old): Pair<'_>, schema: &'s Schema) {
        // An update may keep a value that a newer schema refuses.
        if old == Some(value) || (value.is_null() && schema.is_nullable) {
            return;
        }
        if is_placeholder(value) {
            self.has_met_placeholder = true;
            return;
        }
        // Upstream's validator lets a list pass for a string that has a format.
        if value.is_array()
            && schema.expected == Some(Expected::String)
            && !schema.format.is_empty()
        {
            return;
        }
        if let Some(expected) = schema.expected.filter(|expected| !has_type(value, *expected)) {
            return self.add(Fault::Type(expected));
        }
        let is_same = |other: &Json| {
            other == value || other.as_f64().is_some_and(|it| Some(it) == value.as_f64())
        };
        let values = &schema.constraints().values;
        if !values.is_empty() && !values.iter().any(is_same) {
            return self.add(Fault::Enum(values));
        }
        match value {
            Json::String(text) => self.string(text, schema),
            Json::Number(number) => self.number(number.as_f64().unwrap_or_default(), schema),
            Json::Array(items) => self.list(items, old, schema),
            Json::Object(fields) => {
                self.size(fields.len(), "key", schema);
                if schema.is_resource {
                    self.embedded_resource(value);
                }
                let is_templated = fields.keys().any(|key| is_unknown(key));
                for key in
                    schema.required.iter().filter(|it| !fields.contains_key(*it) && !is_templated)
                {
                    self.under(key, |walk| walk.add(Fault::Missing));
                }
                for (key, field) in fields {
                    let Some(inner) = schema.of_key(key) else { continue };
                    self.under(key, |walk| {
                        walk.value((field, old.and_then(|it| it.get(key))), inner)
                    });
                }
            }
            _ => {}
        }
        self.alternatives(value, schema);
    }

    fn embedded_resource(&mut self, resource: &Json) {
        for key in ["apiVersion", "kind"] {
            self.under(key, |walk| match &resource[key] {
                field if is_placeholder(field) => {}
                Json::Null => walk.add(Fault::Missing),
                Json::String(text) if key == "kind" || text.is_empty() => {
                    if let Some(fault) = Format::LetterLabel.fault(&text.to_lowercase()) {
                        walk.refuse(fault, "name the embedded object's type");
                    }
                }
                Json::String(_) => {}
                _ => walk.add(Fault::Type(Expected::String)),
            });
        }
    }

    fn string(&mut self, text: &str, schema: &Schema) {
        self.size(text.chars().count(), "character", schema);
        if let Some(pattern) = &schema.constraints().pattern {
            match self.patterns.compile(pattern) {
                Some(regex) if regex.is_match(text) => {}
                Some(_) => self.refuse(
                    format!("is {}, which the CRD's pattern does not match", quoted(text)),
                    format!("match {pattern}"),
                ),
                None => _ = self.untried.get_or_insert_with(|| self.at.clone()),
            }
        }
        if !has_format(text, &schema.format) {
            self.refuse(
                format!("is not in the format {}", schema.format),
                "write it in that format",
            );
        }
    }

    fn number(&mut self, number: f64, schema: &Schema) {
        let Constraints { minimum, maximum, multiple_of, .. } = *schema.constraints();
        for (bound, is_least) in [(minimum, true), (maximum, false)] {
            let Some((bound, is_excluded)) = bound else { continue };
            let (is_past, inside) =
                if is_least { (number < bound, "more") } else { (number > bound, "less") };
            if is_past || (is_excluded && number == bound) {
                let allowed = if is_excluded {
                    format!("{inside} than {bound}")
                } else {
                    format!("{bound} or {inside}")
                };
                self.refuse(format!("is {number} and not {allowed}"), format!("use {allowed}"));
            }
        }
        if let Some(step) = multiple_of.filter(|it| it.fract() == 0.0 && number % it != 0.0) {
            self.refuse(format!("is {number}, which is no multiple of {step}"), "use a multiple");
        }
    }

    fn size(&mut self, size: usize, noun: &str, schema: &Schema) {
        if let Some(least) = schema.constraints().min_size.filter(|least| (size as f64) < *least) {
            self.refuse(format!("has {} and needs {least}", count(size, noun)), "add more");
        }
        if let Some(most) = schema.constraints().max_size.filter(|most| size as f64 > *most) {
            self.refuse(format!("has {} where {most} fit", count(size, noun)), "shorten it");
        }
    }

    fn list(&mut self, items: &[Json], old: Option<&Json>, schema: &'s Schema) {
        self.size(items.len(), "item", schema);
        let mut seen = HashSet::default();
        for (at, item) in items.iter().enumerate() {
            self.under(&at.to_string(), |walk| {
                if let Some(inner) = &schema.items {
                    walk.value((item, schema.counterpart(item, old)), inner);
                }
                let Some(keys) = &schema.constraints().unique_by else { return };
                let identity = if keys.is_empty() {
                    vec![item]
                } else {
                    keys.iter().map(|key| &item[key]).collect()
                };
                if !identity.iter().any(|it| is_placeholder(it) || it.is_null())
                    && !seen.insert(identity)
                {
                    let what =
                        if keys.is_empty() { "value".to_owned() } else { keys.join(" and ") };
                    walk.refuse(
                        format!("has the {what} of an earlier item"),
                        "change or remove one of the two",
                    );
                }
            });
        }
    }

    fn alternatives(&mut self, value: &Json, schema: &'s Schema) {
        let Constraints { all_of, any_of, one_of, not, .. } = schema.constraints();
        for part in all_of {
            self.value((value, None), part);
        }
        if self.count_fitting(value, any_of) == Some(0) {
            self.refuse("has none of the forms that the CRD allows", help_with(any_of));
        } else if let Some(fits @ (0 | 2..)) = self.count_fitting(value, one_of) {
            let fault = format!("has {fits} of the forms of which the CRD needs one");
            self.refuse(fault, help_with(one_of));
        }
        if let Some(form) = not
            && self.count_fitting(value, std::slice::from_ref(form)) == Some(1)
        {
            self.refuse("has a form that the CRD forbids", help_with(&[]));
        }
    }

    /// How many of the forms the value fits. `None` if there are none, or if that cannot be told.
    fn count_fitting(&mut self, value: &Json, forms: &'s [Schema]) -> Option<usize> {
        let mut fits = 0;
        for form in forms {
            let patterns = std::mem::take(&mut self.patterns);
            let mut walk = Walk { patterns, ..Walk::default() };
            walk.value((value, None), form);
            self.patterns = walk.patterns;
            if let Some(inner) = walk.untried {
                self.untried.get_or_insert_with(|| self.at.concat(&inner));
                return None;
            }
            if walk.has_met_placeholder {
                self.has_met_placeholder = true;
                return None;
            }
            fits += usize::from(walk.faults.is_empty());
        }
        Some(fits).filter(|_| !forms.is_empty())
    }
}

fn help_with(forms: &[Schema]) -> String {
    let keys: Vec<_> = forms.iter().flat_map(|it| &it.required).map(String::as_str).collect();
    if keys.is_empty() {
        return "see the CRD for the forms".to_owned();
    }
    format!("choose among {}", keys.join(", "))
}

fn has_type(value: &Json, expected: Expected) -> bool {
    let is_whole = || value.as_f64().is_some_and(|number| number.fract() == 0.0);
    match expected {
        Expected::Boolean => value.is_boolean(),
        Expected::Integer | Expected::Int32 => is_whole(),
        Expected::IntOrString | Expected::Quantity => value.is_string() || is_whole(),
        Expected::List => value.is_array(),
        Expected::Mapping => value.is_object(),
        Expected::Number => value.is_number(),
        Expected::String => value.is_string(),
    }
}

/// An unquoted `{{ x }}` is to YAML a mapping with one odd key.
pub(super) fn is_placeholder(value: &Json) -> bool {
    match value {
        Json::String(text) => is_unknown(text),
        Json::Object(fields) => {
            fields.len() == 1 && fields.iter().all(|(key, it)| key.starts_with('{') && it.is_null())
        }
        _ => false,
    }
}
