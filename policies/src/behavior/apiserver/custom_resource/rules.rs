//! The CEL rules of a CRD.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value as Json;

use super::schema::{Schema, ValidationRule};
use super::validate::{Pair, is_placeholder};
use crate::KubeVersion;
use crate::behavior::apiserver::cel::regex::Patterns;
use crate::behavior::apiserver::cel::{
    Activation, Declarations, ENCRYPTED, Failure, PLACEHOLDER, Program, Value, from_json, map_of,
    message_of, optional, unknown,
};
use crate::behavior::apiserver::schema::values::Expected;
use crate::model::{FieldErrorType, FieldErrors};
use crate::pointer::{PointerBuf, dotted};

const KEYWORDS: &str = "as break const continue else false for function if import in let loop \
                        namespace null package return true var void while";

/// Adds each rule that fails to `errors`. Gives the reason for each that could not be run.
pub(super) fn run(pair: Pair<'_>, schema: &Schema, errors: &mut FieldErrors<'_>) -> Vec<String> {
    let mut walk = Walk {
        errors,
        at: PointerBuf::new(),
        cost_left: u64::MAX,
        patterns: Patterns::default(),
        unchecked: Vec::new(),
    };
    walk.value(pair, schema);
    walk.unchecked
}

struct Walk<'e, 'r> {
    errors: &'e mut FieldErrors<'r>,
    at: PointerBuf,
    cost_left: u64,
    patterns: Patterns,
    unchecked: Vec<String>,
}

impl Walk<'_, '_> {
    fn value(&mut self, (value, old): Pair<'_>, schema: &Schema) {
        if !schema.holds_rules || value.is_null() || is_placeholder(value) || self.cost_left == 0 {
            return;
        }
        if !schema.rules.is_empty() {
            let (own, former) = (to_cel(value, schema), old.map(|old| to_cel(old, schema)));
            for rule in &schema.rules {
                self.test(rule, &own, former.clone(), old == Some(value));
            }
        }
        for (key, field) in value.as_object().into_iter().flatten() {
            let Some(inner) = schema.of_key(key) else { continue };
            self.at.push_back(key.as_str());
            self.value((field, old.and_then(|it| it.get(key))), inner);
            self.at.pop_back();
        }
        for (at, item) in value.as_array().into_iter().flatten().enumerate() {
            let Some(inner) = &schema.items else { return };
            self.at.push_back(at);
            self.value((item, schema.counterpart(item, old)), inner);
            self.at.pop_back();
        }
    }

    fn test(&mut self, rule: &ValidationRule, own: &Value, old: Option<Value>, is_unchanged: bool) {
        let is_about_change = rule.rule.contains("oldSelf");
        let error_type = match old {
            Some(_) if is_about_change => FieldErrorType::Immutable,
            _ => FieldErrorType::Invalid,
        };
        let old = match old {
            old if rule.has_optional_old_self => optional(old),
            None if is_about_change => return,
            // An update may keep a value that a newer rule refuses.
            Some(_) if is_unchanged && !is_about_change => return,
            old => old.unwrap_or(Value::Null),
        };
        let program = Program::compile(&rule.rule);
        // Whether the server takes the CRD itself is not the question, so every function is allowed.
        let version = KubeVersion::minor(u16::MAX);
        let mut declarations =
            Declarations { version, names: vec!["self", "oldSelf"], variables: Vec::new() };
        if let Err(rejection) = declarations.check(&program) {
            return self.leave_unchecked(&rejection.cause);
        }
        let message = Some(&rule.message_expression)
            .filter(|it| !it.is_empty())
            .map(|it| Program::compile(it));
        let mut activation = Activation::new([("self", own.clone()), ("oldSelf", old)]);
        activation.patterns = std::mem::take(&mut self.patterns);
        activation.limit_cost(self.cost_left);
        let of_resource = activation.cost_left();
        rule.runaways.limit(&mut activation);
        let of_rule = activation.cost_left();
        let said = match activation.run_test(&program) {
            Ok(true) => None,
            Ok(false) => Some(
                message_of(&mut activation, message.as_deref(), &rule.message)
                    .unwrap_or_else(|| rule.rule.trim().to_owned()),
            ),
            Err(Failure::Error(error)) => Some(format!("{error}, in {}", rule.rule.trim())),
            // A placeholder is no fault, in a rule or under a schema.
            Err(Failure::Unknown(what)) if [PLACEHOLDER, ENCRYPTED].contains(&&*what) => None,
            Err(Failure::Unknown(what)) => {
                self.leave_unchecked(&format!("depends on {what}"));
                None
            }
            Err(Failure::Runaway) => {
                self.cost_left = 0;
                rule.runaways.add();
                return self.leave_unchecked("was stopped at the cost limit");
            }
        };
        self.cost_left = (of_resource - (of_rule - activation.cost_left())).max(1);
        self.patterns = activation.patterns;
        if let Some(said) = said {
            let mut pointer = self.at.clone();
            let keys = rule.field_path.split('.').filter(|key| !key.is_empty());
            keys.take_while(|key| !key.contains('[')).for_each(|key| pointer.push_back(key));
            let help = format!(
                "make this hold: {}",
                Vec::from_iter(rule.rule.split_whitespace()).join(" ")
            );
            self.errors
                .add(error_type, pointer, &format!("fails a rule of the CRD: {said}"))
                .help(help);
        }
    }

    fn leave_unchecked(&mut self, cause: &str) {
        self.unchecked.push(format!(
            "a rule of its CRD for {} {cause}",
            dotted(&format!("/self{}", self.at))
        ));
    }
}

/// A rule sees each value with the type that the schema gives it.
fn to_cel(value: &Json, schema: &Schema) -> Value {
    match (value, schema.format.as_str()) {
        _ if is_placeholder(value) => unknown(PLACEHOLDER, true),
        (Json::Number(number), _) if schema.expected == Some(Expected::Number) => {
            Value::Float(number.as_f64().unwrap_or_default())
        }
        (Json::String(text), "byte") => STANDARD.decode(text).unwrap_or_default().into(),
        (Json::String(text), "date") => convert("timestamp(self + 'T00:00:00Z')", text),
        (Json::String(text), "date-time") => convert("timestamp(self)", text),
        (Json::String(text), "duration") => convert("duration(self)", text),
        (Json::Array(items), _) => match &schema.items {
            Some(inner) => Vec::from_iter(items.iter().map(|item| to_cel(item, inner))).into(),
            None => from_json(value),
        },
        (Json::Object(fields), _) => {
            let mut entries = Vec::new();
            for (key, field) in fields.iter().filter(|(_, field)| !field.is_null()) {
                let inner =
                    schema.of_key(key).filter(|it| key != "metadata" || !it.properties.is_empty());
                let field = inner.map_or_else(|| from_json(field), |inner| to_cel(field, inner));
                let is_keyword = KEYWORDS.split(' ').any(|it| it == key);
                if is_keyword && schema.additional.is_none() {
                    entries.push((format!("__{key}__"), field.clone()));
                }
                entries.push((
                    if schema.additional.is_some() { key.clone() } else { escaped(key) },
                    field,
                ));
            }
            map_of(entries.iter().map(|(key, field)| (key.as_str(), field.clone())))
        }
        _ => from_json(value),
    }
}

fn convert(expression: &str, text: &str) -> Value {
    let program = Program::compile(expression);
    let converted = Activation::new([("self", text.into())]).run(&program);
    converted.unwrap_or_else(|_| unknown("a time in a form that is not read here", true))
}

/// The name by which a rule reaches a property.
fn escaped(key: &str) -> String {
    let key = key.replace("__", "__underscores__");
    key.replace('.', "__dot__").replace('-', "__dash__").replace('/', "__slash__")
}
