//! Sprig's and Argo CD's functions on strings, paths and encodings.

use base64::prelude::{BASE64_STANDARD, Engine};
use gotmpl::Value;
use regex::{Regex, RegexBuilder};
use seaworthy_policies::unstable::pattern_from_go;
use sha2::{Digest, Sha256};

use super::functions::Arguments;
use super::go_value::{dictionary, from_json, string, to_json, to_text};
use super::limits::{MAX_VALUE_BYTES, check_size};
use super::read_yaml;
use crate::report::NotChecked;

/// `None` if the function is not one of these.
pub(super) fn call(call: &Arguments<'_>) -> Result<Option<Value>, NotChecked> {
    let text = |position| call.text(position);
    let present = || call.values.iter().filter(|value| **value != Value::Nil).map(to_text);
    let joined = |parts: Vec<String>| string(parts.join(" "));
    Ok(Some(match call.name {
        "lower" => string(text(0)?.to_lowercase()),
        "upper" => string(text(0)?.to_uppercase()),
        "title" => string(title(text(0)?)),
        "trim" => string(text(0)?.trim()),
        "trimAll" => {
            let cut = text(0)?;
            string(text(1)?.trim_matches(|next| cut.contains(next)))
        }
        "trimPrefix" => string(text(1)?.strip_prefix(text(0)?).unwrap_or(text(1)?)),
        "trimSuffix" => string(text(1)?.strip_suffix(text(0)?).unwrap_or(text(1)?)),
        "nospace" => string(text(0)?.split_whitespace().collect::<String>()),
        "contains" => Value::Bool(text(1)?.contains(text(0)?)),
        "hasPrefix" => Value::Bool(text(1)?.starts_with(text(0)?)),
        "hasSuffix" => Value::Bool(text(1)?.ends_with(text(0)?)),
        "replace" => string(replace(text(2)?, text(0)?, text(1)?)?),
        "repeat" => string(repeat(text(1)?, call.integer(0)?)?),
        "indent" | "nindent" => {
            let newline = format!("\n{}", repeat(" ", call.integer(0)?)?);
            let start = if call.name == "indent" { &newline[1..] } else { &newline };
            string(start.to_owned() + &replace(text(1)?, "\n", &newline)?)
        }
        "trunc" => match (call.integer(0)?, text(1)?) {
            (count @ ..0, whole) => bytes_between(whole, whole.len() as i64 + count, -1),
            (count, whole) => bytes_between(whole, 0, count),
        },
        "substr" => bytes_between(text(2)?, call.integer(0)?, call.integer(1)?),
        "quote" => {
            joined(present().map(|part| serde_json::Value::from(part).to_string()).collect())
        }
        "squote" => joined(present().map(|part| format!("'{part}'")).collect()),
        "cat" => joined(present().collect()),
        "toString" => string(to_text(call.value(0)?)),
        "splitList" => Value::List(split(text(1)?, text(0)?).into()),
        "split" => {
            let parts = split(text(1)?, text(0)?).into_iter().enumerate();
            dictionary(parts.map(|(index, part)| (format!("_{index}").into(), part)))
        }
        "base" | "osBase" => string(base(text(0)?)),
        "dir" | "osDir" => string(dir(text(0)?)),
        "clean" | "osClean" => string(clean(text(0)?)),
        "ext" | "osExt" => {
            let name = text(0)?.rsplit('/').next().unwrap_or_default();
            string(name.rfind('.').map_or("", |dot| &name[dot..]))
        }
        "normalize" => string(normalize(text(0)?)),
        "slugify" => string(slugify(call)?),
        "regexMatch" | "mustRegexMatch" => Value::Bool(regex(call)?.is_match(text(1)?)),
        "regexFind" | "mustRegexFind" => {
            string(regex(call)?.find(text(1)?).map_or("", |found| found.as_str()))
        }
        "regexReplaceAll" | "mustRegexReplaceAll" => replace_matches(call, text(2)?)?,
        "regexReplaceAllLiteral" => replace_matches(call, &text(2)?.replace('$', "$$"))?,
        "sha256sum" => string(format!("{:x}", Sha256::digest(text(0)?))),
        "b64enc" => string(BASE64_STANDARD.encode(text(0)?)),
        "b64dec" => {
            let bytes = BASE64_STANDARD.decode(text(0)?).map_err(|_| call.failed("not Base64"))?;
            string(String::from_utf8_lossy(&bytes))
        }
        "toJson" | "mustToJson" => {
            // Go escapes what HTML would take for markup.
            let json = to_json(call.value(0)?).to_string();
            string(json.replace('<', r"\u003c").replace('>', r"\u003e").replace('&', r"\u0026"))
        }
        "toRawJson" => string(to_json(call.value(0)?).to_string()),
        "toPrettyJson" => string(format!("{:#}", to_json(call.value(0)?))),
        "toYaml" => {
            let yaml = serde_saphyr::to_string(&to_json(call.value(0)?));
            let yaml = yaml.map_err(|error| call.failed(error))?;
            string(yaml.strip_suffix('\n').unwrap_or(&yaml))
        }
        "fromJson" => serde_json::from_str(text(0)?).map_or(Value::Nil, |json| from_json(&json)),
        "fromYaml" | "fromYamlArray" => {
            let read = read_yaml(text(0)?.as_bytes()).map_err(|cause| call.failed(cause))?;
            match (from_json(&read), call.name) {
                (Value::Nil, "fromYaml") => dictionary([]),
                (Value::Nil, _) => Value::List([].into()),
                (value @ Value::Map(_), "fromYaml") | (value @ Value::List(_), "fromYamlArray") => {
                    value
                }
                (other, _) => return Err(call.failed(format!("it read {}", other.type_name()))),
            }
        }
        "fail" => return Err(call.failed(text(0)?)),
        _ => return Ok(None),
    }))
}

/// A name that DNS accepts.
pub(super) fn normalize(name: &str) -> String {
    let is_kept = |next: &char| next.is_ascii_alphanumeric() || *next == '.';
    let lower = name.chars().map(|next| next.to_ascii_lowercase());
    let name: String =
        lower.map(|next| Some(next).filter(is_kept).unwrap_or('-')).take(253).collect();
    name.trim_matches(['-', '.']).to_owned()
}

/// Go's `path.Base`.
pub(super) fn base(path: &str) -> &str {
    let only_slashes = if path.is_empty() { "." } else { "/" };
    path.rsplit('/').find(|part| !part.is_empty()).unwrap_or(only_slashes)
}

/// Go's `path.Dir`.
pub(super) fn dir(path: &str) -> String {
    clean(&path[..path.rfind('/').map_or(0, |slash| slash + 1)])
}

/// Go's `path.Clean`.
pub(super) fn clean(path: &str) -> String {
    let is_rooted = path.starts_with('/');
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            ".." if is_rooted => {}
            _ => parts.push(part),
        }
    }
    match parts.join("/") {
        joined if is_rooted => format!("/{joined}"),
        joined if joined.is_empty() => ".".to_owned(),
        joined => joined,
    }
}

/// The arguments are an optional length, optionally whether to cut between words, and the name.
fn slugify(call: &Arguments<'_>) -> Result<String, NotChecked> {
    let last = call.values.len().saturating_sub(1);
    let length = if last > 0 { call.integer(0)? } else { 50 };
    let keeps_words = last < 2 || call.boolean(1)?;
    let name = normalize(call.text(last)?);
    let words: Vec<_> = name.split(['-', '.']).filter(|word| !word.is_empty()).collect();
    let slug = words.join("-");
    let Some(length) = usize::try_from(length).ok().filter(|it| (1..slug.len()).contains(it))
    else {
        return Ok(slug);
    };
    let between_words = if keeps_words { slug[..=length].rfind('-') } else { None };
    Ok(slug[..between_words.unwrap_or(length)].to_owned())
}

fn title(text: &str) -> String {
    let mut titled = String::new();
    let mut is_in_word = false;
    for next in text.chars() {
        if is_in_word {
            titled.push(next);
        } else {
            titled.extend(next.to_uppercase());
        }
        is_in_word = next.is_alphanumeric() || next == '_';
    }
    titled
}

/// A negative `end` is the end of the text.
fn bytes_between(text: &str, start: i64, end: i64) -> Value {
    let end = usize::try_from(end).map_or(text.len(), |end| end.min(text.len()));
    let start = usize::try_from(start).unwrap_or(0).min(end);
    string(String::from_utf8_lossy(&text.as_bytes()[start..end]))
}

fn split(text: &str, separator: &str) -> Vec<Value> {
    let parts = text.split(separator).filter(|part| !separator.is_empty() || !part.is_empty());
    parts.map(string).collect()
}

fn repeat(text: &str, count: i64) -> Result<String, NotChecked> {
    let count = usize::try_from(count).unwrap_or(0);
    check_size(text.len().saturating_mul(count))?;
    Ok(text.repeat(count))
}

fn replace(text: &str, from: &str, to: &str) -> Result<String, NotChecked> {
    check_size(text.matches(from).count().saturating_mul(to.len()))?;
    Ok(text.replace(from, to))
}

fn regex(call: &Arguments<'_>) -> Result<Regex, NotChecked> {
    let pattern = pattern_from_go(call.text(0)?);
    let built = RegexBuilder::new(&pattern).size_limit(MAX_VALUE_BYTES).build();
    built.map_err(|_| call.unsupported("with this pattern"))
}

fn replace_matches(call: &Arguments<'_>, replacement: &str) -> Result<Value, NotChecked> {
    let (pattern, text) = (regex(call)?, call.text(1)?);
    // Each `$1` can repeat the whole text.
    check_size(replacement.matches('$').count().saturating_mul(text.len()))?;
    check_size(pattern.find_iter(text).count().saturating_mul(replacement.len()))?;
    Ok(string(pattern.replace_all(text, replacement)))
}
