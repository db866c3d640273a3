//! Cuts a large List into one part for each item, so that it is never in memory as one tree.

use std::ops::Range;
use std::sync::Arc;

use libyaml_safer::{EventData, MappingStyle};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::error::ErrorAt;
use super::events::{self, Events, PartText};
use super::list::ListType;
use super::split::{Part, Syntax, too_many_documents};
use super::{MAX_DOCUMENT_BYTES, MAX_DOCUMENTS};
use crate::{Limit, MAX_DEPTH};

/// Finding the items takes an extra pass of the parser, which is not worth it for a smaller
/// document.
const LARGE_BYTES: usize = 64 << 10;

/// Nor is it for a List of modest size with only a few long items, such as dashboards.
const MODEST_BYTES: usize = 2 << 20;
const FEW_ITEMS: usize = 50;

#[derive(Default)]
struct Outline {
    list: ListType,
    items: Vec<(Range<usize>, Syntax)>,
}

/// The items of a large List, or `None` if the part must be read whole.
pub(super) fn items(file: &str, part: &Part) -> Result<Option<Vec<Part>>, ErrorAt> {
    let input = PartText { text: &file[part.range.clone()], offset: part.range.start, indent: 0 };
    let outline = match part.syntax {
        _ if input.text.len() < LARGE_BYTES => None,
        Syntax::Json => outline_json(input),
        Syntax::Yaml { .. } if may_be_list(input.text) && !has_few_items(input.text) => {
            events::read(input, |events| outline_yaml(file, input.offset, events))?
        }
        _ => None,
    };
    Ok(outline.filter(|outline| !outline.list.kind.is_empty()).map(|Outline { list, items }| {
        let list = Some(Arc::new(list));
        items
            .into_iter()
            .map(|(range, syntax)| Part { range, syntax, list: list.clone() })
            .collect()
    }))
}

/// Spares large CustomResourceDefinitions the extra pass: their `items` keys are all indented.
fn may_be_list(text: &str) -> bool {
    let has = |word: &str| memchr::memmem::find(text.as_bytes(), word.as_bytes()).is_some();
    let may_be_indented =
        text.len() > MAX_DOCUMENT_BYTES || text.trim_ascii_start().starts_with('{');
    text.starts_with("items:") || has(if may_be_indented { "items" } else { "\nitems:" })
}

/// The count may be too high, and is zero if the items are indented.
fn has_few_items(text: &str) -> bool {
    let dashes = memchr::memmem::find_iter(text.as_bytes(), "\n- ");
    text.len() < MODEST_BYTES && (1..FEW_ITEMS).contains(&dashes.take(FEW_ITEMS).count())
}

fn outline_json(input: PartText) -> Option<Outline> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct List<'a> {
        #[serde(default)]
        api_version: String,
        kind: String,
        #[serde(borrow)]
        items: &'a RawValue,
    }
    let List { api_version, kind, items } = serde_json::from_str(input.text).ok()?;
    // The items are counted first, which takes no memory, so that too many are never collected.
    let count = serde_json::from_str::<Vec<serde::de::IgnoredAny>>(items.get()).ok()?.len();
    if count > MAX_DOCUMENTS {
        return None;
    }
    let items = serde_json::from_str::<Vec<&RawValue>>(items.get()).ok()?.into_iter().map(|item| {
        let start = input.offset + (item.get().as_ptr().addr() - input.text.as_ptr().addr());
        (start..start + item.get().len(), Syntax::Json)
    });
    Some(Outline { list: ListType { api_version, kind }, items: items.collect() })
}

fn outline_yaml(file: &str, start: usize, events: &mut Events) -> Result<Option<Outline>, ErrorAt> {
    loop {
        match events.next()?.0 {
            EventData::StreamStart { .. } | EventData::DocumentStart { .. } => {}
            EventData::MappingStart { .. } => break,
            _ => return Ok(None),
        }
    }
    let (mut list, mut items, mut read_to) = (ListType::default(), None, start);
    loop {
        let key = match events.next()? {
            (EventData::Scalar { value, .. }, key)
                if value != "<<" && key.end - read_to < MAX_DOCUMENT_BYTES =>
            {
                value
            }
            (EventData::MappingEnd, _) => break,
            _ => return Ok(None),
        };
        match (key.as_str(), events.next()?) {
            ("kind", (EventData::Scalar { value, .. }, _)) => list.kind = value,
            ("apiVersion", (EventData::Scalar { value, .. }, _)) => list.api_version = value,
            ("items", (EventData::SequenceStart { .. }, _)) => {
                let Some(found) = yaml_items(file, events)? else { return Ok(None) };
                read_to = found.last().map_or(read_to, |(range, _)| range.end);
                items = Some(found);
            }
            ("items" | "kind" | "apiVersion", _) | (_, (EventData::Alias { .. }, _)) => {
                return Ok(None);
            }
            (_, (EventData::Scalar { .. }, _)) => {}
            (_, (_, opening)) => {
                if skip_container(events, opening.start)?.is_none() {
                    return Ok(None);
                }
            }
        }
    }
    let is_whole = !matches!(events.next()?.0, EventData::DocumentEnd { implicit: true })
        || matches!(events.next(), Ok((EventData::StreamEnd, _)));
    if !is_whole {
        return Ok(None);
    }
    Ok(items.map(|items| Outline { list, items }))
}

type Items = Vec<(Range<usize>, Syntax)>;

fn yaml_items(file: &str, events: &mut Events) -> Result<Option<Items>, ErrorAt> {
    let mut items = Vec::new();
    loop {
        let (style, start) = match events.next()? {
            (EventData::MappingStart { style, .. }, opening) => (style, opening.start),
            (EventData::SequenceEnd, _) => return Ok(Some(items)),
            _ => return Ok(None),
        };
        let Some(end) = skip_container(events, start)? else { return Ok(None) };
        if items.len() == MAX_DOCUMENTS {
            return Err(too_many_documents(start));
        }
        let indent = match style {
            MappingStyle::Flow => 0,
            _ => file[..start].chars().rev().take_while(|c| !matches!(c, '\n' | '\r')).count(),
        };
        let length = file[start..end].trim_end_matches(' ').len();
        items.push((start..start + length, Syntax::Yaml { indent: indent as u32 }));
    }
}

/// The end of the open container, or `None` if it cannot be read alone: it is oversized, or it has
/// an alias, whose anchor may be in another item.
fn skip_container(events: &mut Events, start: usize) -> Result<Option<usize>, ErrorAt> {
    let mut depth = 1;
    loop {
        let (event, range) = events.next()?;
        match event {
            _ if range.end - start > MAX_DOCUMENT_BYTES => return Ok(None),
            EventData::Alias { .. } => return Ok(None),
            EventData::MappingStart { .. } | EventData::SequenceStart { .. } => depth += 1,
            EventData::MappingEnd | EventData::SequenceEnd => depth -= 1,
            _ => {}
        }
        if depth == 0 {
            return Ok(Some(range.end));
        }
        if depth > MAX_DEPTH {
            return Err(ErrorAt::past_limit(range.start, Limit::Depth));
        }
    }
}
