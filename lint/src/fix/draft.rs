//! One part of a file while it is edited.

use std::collections::HashMap;

use json_patch::{Patch, PatchOperation};
use seaworthy_document::Node;
use seaworthy_document::yaml::{Error, Located, Source, Style};
use serde_json::Value;

use super::layout::{Layout, children};
use super::plan::{self, Change, Step};
use super::text::{Edit, Text};
use super::{Outcome, Reason, block, flow, replace};

/// Each edit parses the part again. This bounds the time spent on one huge part.
const MAX_PARSED_BYTES: usize = 64 << 20;

type Objects = Vec<Result<Located, Error>>;

pub(super) struct Draft<'a> {
    source: &'a Source,
    part: u32,
    current: Version,
    /// For each object, the paths that patches have disturbed.
    disturbed: HashMap<usize, Vec<String>>,
    parsed_bytes: usize,
}

struct Version {
    text: String,
    objects: Objects,
}

impl Version {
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
        let current = Version { text, objects: source.locate(part) };
        Self { source, part, current, disturbed: HashMap::new(), parsed_bytes: 0 }
    }

    pub(super) fn text(&self) -> &str {
        &self.current.text
    }

    pub(super) fn patch(&mut self, item: usize, patch: &Patch) -> Outcome {
        let disturbed = self.disturbed.get(&item).map_or(&[][..], Vec::as_slice);
        let mut paths = patch.iter().flat_map(paths_of);
        if paths.any(|path| disturbed.iter().any(|other| plan::overlap(path, other))) {
            return Outcome::Deferred;
        }
        self.try_patch(item, patch).map_or_else(Outcome::LeftAlone, |()| Outcome::Applied)
    }

    fn try_patch(&mut self, item: usize, patch: &Patch) -> Result<(), Reason> {
        let mut object = self.current.json(item).ok_or(Reason::DoesNotFit)?;
        let (mut edited, mut disturbed) = (None, Vec::new());
        for step in plan::steps(&object, patch).ok_or(Reason::DoesNotFit)? {
            disturbed.extend(step.disturbs(&object));
            step.apply_to(&mut object).ok_or(Reason::DoesNotFit)?;
            let version = edited.as_ref().unwrap_or(&self.current);
            self.parsed_bytes += version.text.len();
            if self.parsed_bytes > MAX_PARSED_BYTES {
                return Err(Reason::TooLarge);
            }
            edited = Some(self.take_step(version, item, &step, &object)?);
        }
        // A patch that changes nothing would be asked for again for ever.
        self.current = edited.ok_or(Reason::DoesNotFit)?;
        self.disturbed.entry(item).or_default().extend(disturbed);
        Ok(())
    }

    /// The first edit for this step after which the object reads as `expected`.
    fn take_step(
        &self,
        version: &Version,
        item: usize,
        step: &Step,
        expected: &Value,
    ) -> Result<Version, Reason> {
        let located = version.object(item).ok_or(Reason::DoesNotFit)?;
        let start = self.source.part_range(self.part).start;
        let layout = Layout::new(Text::new(self.source, start, &version.text), located);
        edits(&layout, step)?
            .into_iter()
            .filter_map(|edit| {
                let text = edit.apply(&version.text)?;
                Some(Version { objects: self.source.locate_edited(self.part, &text), text })
            })
            .find(|new| {
                new.objects.len() == version.objects.len()
                    && new.json(item).as_ref() == Some(expected)
            })
            .ok_or(Reason::Layout)
    }
}

fn paths_of(operation: &PatchOperation) -> impl Iterator<Item = &str> {
    let from = match operation {
        PatchOperation::Move(moved) => Some(moved.from.as_str()),
        PatchOperation::Copy(copied) => Some(copied.from.as_str()),
        _ => None,
    };
    from.into_iter().chain([operation.path().as_str()])
}

/// The edits that may make this step, best first.
fn edits(layout: &Layout, step: &Step) -> Result<Vec<Edit>, Reason> {
    let parent = layout.site(&step.parent).ok_or(Reason::DoesNotFit)?;
    if layout.span(parent.node).shared {
        return Err(Reason::Shared);
    }
    let is_block = layout.span(parent.node).style == Style::Block;
    let target = || layout.site(&step.path()).ok_or(Reason::DoesNotFit);
    match &step.change {
        Change::Insert(value) if is_block => {
            Ok(block::insert(layout, parent.node, &step.name, value))
        }
        Change::Insert(value) => Ok(flow::insert(layout, parent, &step.name, value)),
        Change::Rename(name) => {
            let node = target()?.node;
            // An alias may be renamed, since only its value is written elsewhere.
            if !layout.written_children(parent.node).any(|child| child.key == layout.span(node).key)
            {
                return Err(Reason::Shared);
            }
            Ok(replace::key(layout, node, name))
        }
        Change::Replace(value) => {
            let target = target()?;
            check_can_go(layout, target.node, value.as_str().unwrap_or_default())?;
            Ok(replace::value(layout, target, value))
        }
        Change::Remove => {
            let node = target()?.node;
            check_can_go(layout, node, "")?;
            Ok(if is_block {
                block::remove(layout, parent, node)
            } else {
                flow::remove(layout, parent.node, node)
            })
        }
    }
}

/// Refuses to destroy what is not this object's alone, or what another tool is yet to fill in.
fn check_can_go(layout: &Layout, node: Node, replacement: &str) -> Result<(), Reason> {
    if layout.span(node).shared {
        return Err(Reason::Shared);
    }
    let placeholders = |text: &str| text.matches("{{").count() + text.matches("${").count();
    if placeholders(node.as_str().unwrap_or_default()) > placeholders(replacement) {
        return Err(Reason::Template);
    }
    children(node).try_for_each(|child| check_can_go(layout, child, ""))
}
