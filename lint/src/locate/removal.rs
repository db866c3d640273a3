//! Tells whether a patch gives an object a field that its build lacks, or takes that field away.

use seaworthy_document::unstable::text_at;
use seaworthy_document::{Node, Value, pointer};

use super::patches::BuiltField;
use super::steps::{Step, follow, is_same_item, steps};

/// A field that a built object lacks.
pub(super) struct AbsentField<'a> {
    /// The part of its path that the object has.
    pub(super) steps: Vec<Step<'a>>,
    /// The rest of its path.
    pub(super) missing: Vec<String>,
}

/// What a patch does to an absent field.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Effect {
    Sets,
    Removes,
}

impl<'a> AbsentField<'a> {
    /// `None` if the object has the field. To the API server, null is the same as absent.
    pub(super) fn at(root: Node<'a>, path: &str) -> Option<Self> {
        let mut steps = steps(root, path);
        steps.pop_if(|last| last.rendered.value() == Value::Null);
        let missing: Vec<_> = pointer::tokens(path).skip(steps.len()).map(Into::into).collect();
        (!missing.is_empty()).then_some(Self { steps, missing })
    }

    /// What a finding at `path` may be missing. One on `requests` or `limits` as a whole is about
    /// whichever of CPU and memory is not there.
    pub(super) fn meant_by(root: Node<'a>, path: &str) -> Vec<Self> {
        let mut paths = vec![path.to_owned()];
        if path.ends_with("/resources/requests") || path.ends_with("/resources/limits") {
            paths.extend(["cpu", "memory"].map(|resource| format!("{path}/{resource}")));
        }
        paths.iter().filter_map(|path| Self::at(root, path)).collect()
    }

    fn len(&self) -> usize {
        self.steps.len() + self.missing.len()
    }

    fn token(&self, depth: usize) -> &str {
        self.steps
            .get(depth)
            .map_or_else(|| &self.missing[depth - self.steps.len()], |it| &it.token)
    }

    /// One step along the path, from a `node` that stands at this depth.
    fn child<'n>(&self, node: Node<'n>, depth: usize) -> Option<Node<'n>> {
        match self.steps.get(depth..=depth) {
            Some(step) => follow(node, step),
            None => node.get(self.token(depth)),
        }
    }

    /// Whether a `node` that stands at this depth has the field.
    pub(super) fn is_in(&self, node: Node<'_>, depth: usize) -> bool {
        let found = (depth..self.len()).try_fold(node, |node, depth| self.child(node, depth));
        found.is_some_and(|found| found.value() != Value::Null)
    }

    /// The last thing that a strategic merge or JSON patch does to the field, and where it says so.
    pub(super) fn effect_of<'p>(
        &self,
        patch: Node<'p>,
        is_targeted: bool,
        object: &BuiltField<'_>,
    ) -> Option<(Node<'p>, Effect)> {
        if !object.is_patched_by(patch, is_targeted) {
            return None;
        }
        match patch.value() {
            Value::Seq => patch.items().filter_map(|it| self.effect_of_operation(it)).last(),
            _ => self.effect_of_merge(patch),
        }
    }

    fn effect_of_operation<'p>(&self, operation: Node<'p>) -> Option<(Node<'p>, Effect)> {
        let name = text_at(operation, "/op");
        let written = operation.get(if name == "move" { "from" } else { "path" })?;
        let path: Vec<_> = pointer::tokens(written.as_str()?).collect();
        let value = operation.get("value");
        let leads_here = |(depth, token): (usize, &std::borrow::Cow<'_, str>)| {
            let is_appended = || {
                let built = self.steps.get(depth).map(|step| step.rendered);
                value.zip(built).is_some_and(|(value, built)| is_same_item(value, built))
            };
            token == self.token(depth) || (token == "-" && is_appended())
        };
        if path.len() > self.len() || !path.iter().enumerate().all(leads_here) {
            return None;
        }
        // Adding or removing a list's item shifts the others, and leaves their fields alone.
        let is_item = path.last().is_some_and(|it| it == "-" || it.parse::<usize>().is_ok());
        match name {
            "add" | "replace" if self.is_in(value?, path.len()) => Some((written, Effect::Sets)),
            "replace" => Some((written, Effect::Removes)),
            "add" | "remove" | "move" if !is_item => Some((written, Effect::Removes)),
            _ => None,
        }
    }

    fn effect_of_merge<'p>(&self, patch: Node<'p>) -> Option<(Node<'p>, Effect)> {
        if self.is_in(patch, 0) && !self.is_deleted_in(patch) {
            return Some((patch, Effect::Sets));
        }
        let mut node = patch;
        for depth in 0..self.len() {
            node = self.child(node, depth)?;
            // A list has its directive in an item of its own.
            let is_replaced = |holder: Node<'_>| directive(holder) == "replace";
            let is_list_replaced =
                node.items().any(|item| is_replaced(item) && item.entries().count() == 1);
            if node.value() == Value::Null
                || directive(node) == "delete"
                || is_replaced(node)
                || is_list_replaced
            {
                return Some((node, Effect::Removes));
            }
        }
        None
    }

    fn is_deleted_in(&self, patch: Node<'_>) -> bool {
        let step = |node: &mut Node<'_>, depth| {
            *node = self.child(*node, depth)?;
            Some(directive(*node) == "delete")
        };
        (0..self.len()).scan(patch, step).any(|is_deleted| is_deleted)
    }
}

fn directive(map: Node<'_>) -> &str {
    map.get("$patch").and_then(Node::as_str).unwrap_or_default()
}
