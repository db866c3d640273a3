//! One part of a file while it is edited.

use std::collections::HashMap;

use json_patch::jsonptr::{Pointer, PointerBuf};
use json_patch::{Patch, PatchOperation};
use seaworthy_document::Node;
use seaworthy_document::yaml::{Error, Located, Source, Style};
use serde_json::Value;

use super::layout::{Layout, children};
use super::plan::{self, PatchStep, StepKind};
use super::text::{DraftText, TextEdit};
use super::{Outcome, SkipReason, block, flow, replace};

/// Each edit parses the part again. This bounds the time spent on one huge part.
const MAX_PARSED_BYTES: usize = 64 << 20;

type Objects = Vec<Result<Located, Error>>;

pub(super) struct Draft<'a> {
    source: &'a Source,
    part: u32,
    current: ParsedText,
    /// For each object, the paths whose meaning earlier patches have changed.
    invalidated: HashMap<usize, Vec<PointerBuf>>,
    parsed_bytes: usize,
}

struct ParsedText {
    text: String,
    objects: Objects,
}

impl ParsedText {
    fn object(&self, item: usize) -> Option<&Located> {
        self.objects.get(item)?.as_ref().ok()
    }

    fn json(&self, item: usize) -> Option<Value> {
        Some(self.object(item)?.document().root().to_json())
    }
}

impl<'a> Draft<'a> {
    pub(super) fn new(source: &'a Source, part: u32) -> Self {
        let text = source.text()[source.part_range(part)].to_owned();
        let current = ParsedText { text, objects: source.locate(part) };
        Self { source, part, current, invalidated: HashMap::new(), parsed_bytes: 0 }
    }

    pub(super) fn text(&self) -> &str {
        &self.current.text
    }

    pub(super) fn patch(&mut self, item: usize, patch: &Patch) -> Outcome {
        let invalidated = self.invalidated.get(&item).map_or(&[][..], Vec::as_slice);
        let mut paths = patch.iter().flat_map(paths_of);
        if paths.any(|path| invalidated.iter().any(|other| plan::overlap(path, other))) {
            return Outcome::Deferred;
        }
        self.try_patch(item, patch).map_or_else(Outcome::LeftAlone, |()| Outcome::Applied)
    }

    fn try_patch(&mut self, item: usize, patch: &Patch) -> Result<(), SkipReason> {
        let mut object = self.current.json(item).ok_or(SkipReason::DoesNotFit)?;
        let (mut edited, mut invalidated) = (None, Vec::new());
        for step in plan::steps(&object, patch).ok_or(SkipReason::DoesNotFit)? {
            invalidated.extend(step.invalidates(&object));
            step.apply_to(&mut object).ok_or(SkipReason::DoesNotFit)?;
            let parsed = edited.as_ref().unwrap_or(&self.current);
            self.parsed_bytes += parsed.text.len();
            if self.parsed_bytes > MAX_PARSED_BYTES {
                return Err(SkipReason::TooLarge);
            }
            edited = Some(self.take_step(parsed, item, &step, &object)?);
        }
        // A patch with no steps is refused. Its finding would remain, so the caller would send it
        // again for ever.
        self.current = edited.ok_or(SkipReason::DoesNotFit)?;
        self.invalidated.entry(item).or_default().extend(invalidated);
        Ok(())
    }

    /// The first edit for this step after which the object reads as `expected`.
    fn take_step(
        &self,
        parsed: &ParsedText,
        item: usize,
        step: &PatchStep,
        expected: &Value,
    ) -> Result<ParsedText, SkipReason> {
        let located = parsed.object(item).ok_or(SkipReason::DoesNotFit)?;
        let start = self.source.part_range(self.part).start;
        let layout = Layout::new(DraftText::new(self.source, start, &parsed.text), located);
        edits(&layout, step)?
            .into_iter()
            .filter_map(|edit| {
                let text = edit.apply(&parsed.text)?;
                Some(ParsedText { objects: self.source.locate_edited(self.part, &text), text })
            })
            .find(|new| {
                new.objects.len() == parsed.objects.len()
                    && new.json(item).as_ref() == Some(expected)
            })
            .ok_or(SkipReason::Layout)
    }
}

fn paths_of(operation: &PatchOperation) -> impl Iterator<Item = &Pointer> {
    let from = match operation {
        PatchOperation::Move(moved) => Some(moved.from.as_ptr()),
        PatchOperation::Copy(copied) => Some(copied.from.as_ptr()),
        _ => None,
    };
    from.into_iter().chain([operation.path()])
}

/// The edits that may make this step, best first.
fn edits(layout: &Layout, step: &PatchStep) -> Result<Vec<TextEdit>, SkipReason> {
    let parent = layout.node_at(&step.parent).ok_or(SkipReason::DoesNotFit)?;
    if layout.span(parent.node).shared {
        return Err(SkipReason::Shared);
    }
    let is_block = layout.span(parent.node).style == Style::Block;
    let target = || layout.node_at(&step.path()).ok_or(SkipReason::DoesNotFit);
    match &step.kind {
        StepKind::Insert(value) if is_block => {
            Ok(block::insert(layout, parent.node, &step.name, value))
        }
        StepKind::Insert(value) => Ok(flow::insert(layout, parent, &step.name, value)),
        StepKind::Rename(name) => {
            let node = target()?.node;
            // An alias may be renamed, since only its value is written elsewhere.
            if !layout.written_children(parent.node).any(|child| child.key == layout.span(node).key)
            {
                return Err(SkipReason::Shared);
            }
            Ok(replace::key(layout, node, name))
        }
        StepKind::Replace(value) => {
            let target = target()?;
            check_removable(layout, target.node, value.as_str().unwrap_or_default())?;
            Ok(replace::value(layout, target, value))
        }
        StepKind::Remove => {
            let node = target()?.node;
            check_removable(layout, node, "")?;
            Ok(if is_block {
                block::remove(layout, parent, node)
            } else {
                flow::remove(layout, parent.node, node)
            })
        }
    }
}

/// Refuses to remove or replace a value that an anchor shares, or a placeholder that another tool
/// has yet to fill in.
fn check_removable(layout: &Layout, node: Node, replacement: &str) -> Result<(), SkipReason> {
    if layout.span(node).shared {
        return Err(SkipReason::Shared);
    }
    let placeholders = |text: &str| text.matches("{{").count() + text.matches("${").count();
    if placeholders(node.as_str().unwrap_or_default()) > placeholders(replacement) {
        return Err(SkipReason::Template);
    }
    for child in children(node) {
        check_removable(layout, child, "")?;
    }
    Ok(())
}
