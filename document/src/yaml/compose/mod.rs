//! Builds one document from YAML events.

mod aliases;

use std::ops::Range;

use libyaml_safer::{EventData, MappingStyle, ScalarStyle, SequenceStyle};

use self::aliases::{Anchor, Anchors};
use super::error::ErrorAt;
use super::events::{self, Events, PartText};
use super::{Located, Span, Style, scalar};
use crate::builder::Builder;
use crate::tree::{Content, TextRange};
use crate::{Limit, MAX_DEPTH, MAX_VALUES};

type Event = (EventData, Range<usize>);

/// The key that a value goes under, and where that key is written.
struct Key(TextRange, Option<Range<usize>>);

const NO_KEY: Key = Key(TextRange::EMPTY, None);

struct Composer<'e, 'a> {
    input: PartText<'e>,
    events: &'e mut Events<'a>,
    builder: Builder,
    spans: Option<Vec<Span>>,
    anchors: Anchors,
    /// Where the last value ended. A block's span ends here, because the parser's own end event
    /// comes after any comments that follow the block.
    written_to: usize,
}

/// Reads the input's one document. An empty document is null.
pub(super) fn compose(input: PartText, with_spans: bool) -> Result<Located, ErrorAt> {
    events::read(input, |events| {
        // Room that is never written to costs nothing, where growing copies all that came before.
        let size = input.text.len();
        let mut composer = Composer {
            input,
            events,
            builder: Builder::with_capacity(size / 16, size),
            spans: with_spans.then(Vec::new),
            anchors: Anchors::default(),
            written_to: input.offset,
        };
        composer.document()?;
        let spans = composer.spans.unwrap_or_default();
        Ok(Located { document: composer.builder.finish(), spans })
    })
}

impl Composer<'_, '_> {
    fn document(&mut self) -> Result<(), ErrorAt> {
        loop {
            match self.events.next()? {
                (EventData::StreamStart { .. } | EventData::DocumentStart { .. }, _) => {}
                // kubectl reads nothing after `...`.
                (EventData::StreamEnd | EventData::DocumentEnd { implicit: false }, _) => {
                    return Ok(());
                }
                (EventData::DocumentEnd { .. }, rest) => {
                    let lost = "invalid YAML: the document has ended before this text; check the \
                                indentation, or add a `---` line";
                    return match self.events.next() {
                        Ok((EventData::StreamEnd, _)) => Ok(()),
                        _ => Err(ErrorAt::new(rest.start, lost)),
                    };
                }
                event => self.value(event, NO_KEY, 0)?,
            };
        }
    }

    /// Appends the value that starts with this event, inside `depth` containers.
    fn value(&mut self, (event, range): Event, key: Key, depth: usize) -> Result<(), ErrorAt> {
        let index = self.builder.slots.len();
        if index >= MAX_VALUES {
            return Err(ErrorAt::past_limit(range.start, Limit::Values));
        }
        match event {
            EventData::Scalar { anchor, tag, value, style, .. } => {
                let content = self.scalar(&value, tag.as_deref(), style, range.start)?;
                let (range, style) = self.scalar_span(range, style);
                self.push(key, content, range, style);
                self.anchors.define(anchor, Anchor::Value(index));
            }
            EventData::SequenceStart { anchor, style, .. } => {
                self.anchors.define(anchor, Anchor::Value(index));
                let is_flow = style == SequenceStyle::Flow;
                self.container(key, Content::Seq { descendants: 0 }, range, is_flow, depth)?;
            }
            EventData::MappingStart { anchor, style, .. } => {
                self.anchors.define(anchor, Anchor::Value(index));
                let is_flow = style == MappingStyle::Flow;
                self.container(key, Content::Map { descendants: 0 }, range, is_flow, depth)?;
            }
            EventData::Alias { anchor } => self.alias(&anchor, key, range, depth)?,
            _ => return Err(ErrorAt::new(range.start, "invalid YAML: a value is missing")),
        }
        Ok(())
    }

    fn container(
        &mut self,
        key: Key,
        content: Content,
        start: Range<usize>,
        is_flow: bool,
        depth: usize,
    ) -> Result<(), ErrorAt> {
        if depth >= MAX_DEPTH {
            return Err(ErrorAt::past_limit(start.start, Limit::Depth));
        }
        let index =
            self.push(key, content, start, if is_flow { Style::Flow } else { Style::Block });
        self.anchors.open.push(index);
        let end = loop {
            match self.events.next()? {
                (EventData::SequenceEnd | EventData::MappingEnd, end) => break end,
                event if matches!(content, Content::Map { .. }) => self.entry(event, depth + 1)?,
                event => self.value(event, NO_KEY, depth + 1)?,
            }
        };
        self.anchors.open.pop();
        self.builder.close(index);
        // The bare pair in `[a: b]` has no bracket of its own.
        if is_flow && !end.is_empty() {
            self.written_to = end.end;
        }
        if let Some(spans) = &mut self.spans {
            spans[index].value.end = self.written_to;
        }
        Ok(())
    }

    fn entry(&mut self, (event, range): Event, depth: usize) -> Result<(), ErrorAt> {
        let content = match event {
            EventData::Scalar { value, style: ScalarStyle::Plain, .. } if value == "<<" => {
                return self.merge(range, depth);
            }
            EventData::Scalar { anchor, tag, value, style, .. } => {
                let content = self.scalar(&value, tag.as_deref(), style, range.start)?;
                self.anchors.define(anchor, Anchor::Key(content));
                content
            }
            EventData::Alias { anchor } => match self.anchors.find(&anchor, range.start)? {
                Anchor::Value(index) => self.builder.slots[index].content,
                Anchor::Key(content) => content,
            },
            _ => Content::Map { descendants: 0 },
        };
        let name = match content {
            Content::Str(text) => text,
            Content::Bool(flag) => self.builder.store(&flag.to_string()),
            Content::Int(int) => self.builder.store(&int.to_string()),
            Content::Float(float) => self.builder.store(&float.to_string()),
            Content::Null => {
                return Err(ErrorAt::new(range.start, "a key cannot be empty or null"));
            }
            Content::Seq { .. } | Content::Map { .. } => {
                let message =
                    "a key cannot be a map or a list; is this an unrendered {{ template }}?";
                return Err(ErrorAt::new(range.start, message));
            }
        };
        let value = self.events.next()?;
        self.value(value, Key(name, Some(range)), depth)
    }

    fn scalar(
        &mut self,
        word: &str,
        tag: Option<&str>,
        style: ScalarStyle,
        offset: usize,
    ) -> Result<Content, ErrorAt> {
        let is_typed = match tag {
            None => style == ScalarStyle::Plain,
            Some(tag) => matches!(
                tag.strip_prefix("tag:yaml.org,2002:"),
                Some("int" | "float" | "bool" | "null")
            ),
        };
        match is_typed.then(|| scalar::resolve(word)).flatten() {
            Some(Content::Float(float)) if !float.is_finite() => {
                Err(ErrorAt::new(offset, format!("Kubernetes has no number {word}; quote it")))
            }
            Some(content) => Ok(content),
            None => Ok(Content::Str(self.builder.store(word))),
        }
    }

    fn scalar_span(&self, range: Range<usize>, style: ScalarStyle) -> (Range<usize>, Style) {
        match style {
            ScalarStyle::SingleQuoted => (range, Style::SingleQuoted),
            ScalarStyle::DoubleQuoted => (range, Style::DoubleQuoted),
            ScalarStyle::Literal | ScalarStyle::Folded => {
                let start = self.input.offset;
                let written =
                    self.input.text[range.start - start..range.end - start].trim_ascii_end();
                (range.start..range.start + written.len(), Style::BlockScalar)
            }
            _ => (range, Style::Plain),
        }
    }

    fn push(&mut self, key: Key, content: Content, value: Range<usize>, style: Style) -> usize {
        self.written_to = value.end;
        if let Some(spans) = &mut self.spans {
            spans.push(Span { key: key.1, value, style, shared: false });
        }
        self.builder.push(key.0, content)
    }
}
