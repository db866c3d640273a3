//! The named formats, such as `format.dns1123Label()`.

use cel::Value;
use cel::objects::Opaque;

use super::opaque;
use super::url::Url;
use crate::behavior::apiserver::cel::Outcome;
use crate::behavior::apiserver::cel::value::{downcast, optional};
use crate::behavior::apiserver::custom_resource::has_format;
use crate::behavior::apiserver::validation::names::Format;

#[derive(Debug, Eq, PartialEq)]
struct NamedFormat(String);

impl Opaque for NamedFormat {
    fn runtime_type_name(&self) -> &str {
        "kubernetes.NamedFormat"
    }
}

pub(super) fn call(name: &str, arguments: &[Value]) -> Option<Outcome> {
    let named = |name: &str| fault(name, "").map(|_| opaque(NamedFormat(name.to_owned())));
    Some(Ok(match (name, arguments) {
        ("format.named", [Value::String(name)]) => optional(named(name)),
        ("validate", [format, Value::String(text)]) => {
            let fault = fault(&downcast::<NamedFormat>(format)?.0, text)?;
            optional(fault.map(|fault| vec![fault].into()))
        }
        (name, []) => named(name.strip_prefix("format.")?)?,
        _ => return None,
    }))
}

/// What is wrong with the text, if anything. `None` if there is no such format.
fn fault(name: &str, text: &str) -> Option<Option<String>> {
    let unless = |is_valid: bool| Some((!is_valid).then(|| format!("is no {name}")));
    // A prefix may end with a dash, since more will follow.
    let completed =
        format!("{text}{}", if text.len() > 1 && text.ends_with('-') { "a" } else { "" });
    let (format, text) = name.strip_suffix("Prefix").map_or((name, text), |it| (it, &completed));
    let format = match format {
        "dns1035Label" => Format::LetterLabel,
        "dns1123Label" => Format::Label,
        "dns1123Subdomain" => Format::Subdomain,
        "labelValue" => Format::LabelValue,
        "qualifiedName" => Format::QualifiedName,
        "uri" => return unless(Url::parse(text).is_some()),
        "byte" | "date" | "datetime" | "uuid" => return unless(has_format(text, name)),
        _ => return None,
    };
    Some(format.fault(text))
}
