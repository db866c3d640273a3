//! Reads a file of settings into a Rust type. It accepts the usual ways of writing a value, and its
//! errors name the key and the line.

mod access;
mod deserializer;
mod mismatch;

use serde::de::DeserializeOwned;

use self::deserializer::ValueDeserializer;
use super::error::ErrorAt;
use super::{Error, Located, Source, Span, Style};
use crate::tree::TextRange;
use crate::{Document, Value};

/// Reads the one document of a YAML or JSON file.
///
/// - An empty file or section is an empty map or list, and a null field is absent.
/// - A string is the text as written, so `1.30` and `off` stay what they are.
/// - A single value stands for a list of one, and numbers may be quoted.
/// - An unknown key or variant is an error that suggests the nearest. So is a repeated key.
pub fn read_typed<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    let source = Source::decode(bytes.to_vec())?;
    let located = only_document(&source)?;
    check_no_key_repeats(&source, &located)?;
    let root =
        ValueDeserializer { text: source.text(), located: &located, node: located.document.root() };
    root.read(std::marker::PhantomData).map_err(|mismatch| source.error(mismatch.into_error()))
}

fn only_document(source: &Source) -> Result<Located, Error> {
    let mut found = None;
    for part in source.parts() {
        let text = &source.text()[source.part_range(part)];
        if text
            .split(['\n', '\r'])
            .all(|line| line.trim().is_empty() || line.starts_with(['%', '#']))
        {
            continue;
        }
        let located = source.read(part, text, true)?;
        if located.document.root().value() == Value::Null {
            continue;
        }
        let start = located.spans[0].value.start;
        if found.replace(located).is_some() {
            return Err(source.error(ErrorAt::new(start, "the file may hold only one document")));
        }
    }
    Ok(found.unwrap_or_else(|| Located {
        document: Document::from_json(&serde_json::Value::Null),
        spans: vec![Span { key: None, value: 0..0, style: Style::Plain, shared: false }],
    }))
}

/// In a manifest the last key wins. In settings that would silently drop a section.
fn check_no_key_repeats(source: &Source, located: &Located) -> Result<(), Error> {
    let mut values = located.document.slots.iter().zip(&located.spans);
    let lost = values.find(|(slot, span)| slot.key == TextRange::REPLACED && !span.shared);
    match lost.and_then(|(_, span)| span.key.clone()) {
        Some(key) => {
            let message = format!("the key `{}` is set again below", &source.text()[key.clone()]);
            Err(source.error(ErrorAt::new(key.start, message)))
        }
        None => Ok(()),
    }
}
