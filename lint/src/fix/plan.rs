//! Turns RFC 6902 operations into the smallest steps that have the same effect.

use json_patch::PatchOperation;
use json_patch::jsonptr::{Pointer, PointerBuf};
use serde_json::Value;

/// One change to one entry or item of the container at `parent`.
#[derive(Debug)]
pub(super) struct PatchStep {
    pub(super) parent: PointerBuf,
    /// A key, or an index into a list.
    pub(super) name: String,
    pub(super) kind: StepKind,
}

#[derive(Debug)]
pub(super) enum StepKind {
    Insert(Value),
    Replace(Value),
    Remove,
    Rename(String),
}

impl PatchStep {
    fn new(path: &Pointer, kind: StepKind) -> Option<Self> {
        let (parent, name) = path.split_back()?;
        Some(Self { parent: parent.to_buf(), name: name.decoded().into_owned(), kind })
    }

    pub(super) fn path(&self) -> PointerBuf {
        child(&self.parent, &self.name)
    }

    /// The paths that mean something else after this step. Adding or removing an item shifts the
    /// items after it, so that invalidates the whole list.
    pub(super) fn invalidates(&self, object: &Value) -> Vec<PointerBuf> {
        let in_list = object.pointer(self.parent.as_str()).is_some_and(Value::is_array);
        match &self.kind {
            StepKind::Insert(_) | StepKind::Remove if in_list => vec![self.parent.clone()],
            StepKind::Rename(name) => vec![self.path(), child(&self.parent, name)],
            _ => vec![self.path()],
        }
    }

    pub(super) fn apply_to(&self, object: &mut Value) -> Option<()> {
        let index = self.name.parse::<usize>().ok();
        match (object.pointer_mut(self.parent.as_str())?, &self.kind) {
            (Value::Object(map), StepKind::Insert(value) | StepKind::Replace(value)) => {
                map.insert(self.name.clone(), value.clone());
            }
            (Value::Object(map), StepKind::Remove) => drop(map.remove(&self.name)?),
            (Value::Object(map), StepKind::Rename(name)) => {
                let value = map.remove(&self.name)?;
                map.insert(name.clone(), value);
            }
            (Value::Array(list), StepKind::Insert(value)) => {
                list.insert(index.filter(|&index| index <= list.len())?, value.clone());
            }
            (Value::Array(list), StepKind::Replace(value)) => {
                *list.get_mut(index?)? = value.clone()
            }
            (Value::Array(list), StepKind::Remove) => {
                list.remove(index.filter(|&index| index < list.len())?);
            }
            _ => return None,
        }
        Some(())
    }
}

/// The steps of a whole patch, or `None` if it does not apply to the object.
pub(super) fn steps(object: &Value, patch: &[PatchOperation]) -> Option<Vec<PatchStep>> {
    let (mut steps, mut before) = (Vec::new(), object.clone());
    for operation in patch {
        let mut after = before.clone();
        json_patch::patch(&mut after, std::slice::from_ref(operation)).ok()?;
        match rename(operation, &before).or_else(|| list_step(operation, &before)) {
            Some(step) => steps.push(step),
            None => compare(Pointer::root(), &before, &super::as_read(&after), &mut steps)?,
        }
        before = super::as_read(&after);
    }
    Some(swap_keys_in_place(steps, object))
}

/// A move to a free key of the same map, which leaves the value's text as it is.
fn rename(operation: &PatchOperation, object: &Value) -> Option<PatchStep> {
    let PatchOperation::Move(moved) = operation else { return None };
    let target = PatchStep::new(&moved.path, StepKind::Remove)?;
    let is_free = !object.pointer(target.parent.as_str())?.as_object()?.contains_key(&target.name);
    let step = PatchStep::new(&moved.from, StepKind::Rename(target.name))?;
    (is_free && step.parent == target.parent).then_some(step)
}

/// The step for an operation that adds or removes a list item. It is taken from the operation,
/// because comparing the lists could not tell which of two equal items was meant.
fn list_step(operation: &PatchOperation, object: &Value) -> Option<PatchStep> {
    let kind = match operation {
        PatchOperation::Add(added) => StepKind::Insert(super::as_read(&added.value)),
        PatchOperation::Remove(_) => StepKind::Remove,
        _ => return None,
    };
    let step = PatchStep::new(operation.path(), kind)?;
    let length = object.pointer(step.parent.as_str())?.as_array()?.len();
    Some(if step.name == "-" { PatchStep { name: length.to_string(), ..step } } else { step })
}

/// Adds the steps from `old` to `new`. Insertions go first, so that no container is empty midway.
fn compare(path: &Pointer, old: &Value, new: &Value, steps: &mut Vec<PatchStep>) -> Option<()> {
    let step = |name: &str, kind| PatchStep { parent: path.to_buf(), name: name.to_owned(), kind };
    match (old, new) {
        _ if old == new => {}
        (Value::Object(old), Value::Object(new)) => {
            for (key, value) in new {
                match old.get(key) {
                    Some(was) => compare(&child(path, key), was, value, steps)?,
                    None => steps.push(step(key, StepKind::Insert(value.clone()))),
                }
            }
            let gone = old.keys().filter(|key| !new.contains_key(*key));
            steps.extend(gone.map(|key| step(key, StepKind::Remove)));
        }
        (Value::Array(old), Value::Array(new)) => {
            let pairs = old.iter().rev().zip(new.iter().rev());
            let same_head = old.iter().zip(new).take_while(|(old, new)| old == new).count();
            let room = old.len().min(new.len()) - same_head;
            let same_tail = pairs.take(room).take_while(|(old, new)| old == new).count();
            let (old, new) = (&old[..old.len() - same_tail], &new[..new.len() - same_tail]);
            for (index, value) in new.iter().enumerate() {
                let name = index.to_string();
                match old.get(index) {
                    Some(was) => compare(&child(path, &name), was, value, steps)?,
                    None => steps.push(step(&name, StepKind::Insert(value.clone()))),
                }
            }
            for _ in new.len()..old.len() {
                steps.push(step(&new.len().to_string(), StepKind::Remove));
            }
        }
        _ => steps.push(PatchStep::new(path, StepKind::Replace(new.clone()))?),
    }
    Some(())
}

/// When a patch removes one scalar entry and adds another to the same map, this renames the entry
/// instead. `maxUnavailable` then takes the line that `minAvailable` had.
fn swap_keys_in_place(mut steps: Vec<PatchStep>, object: &Value) -> Vec<PatchStep> {
    let is_scalar = |value: &Value| !value.is_object() && !value.is_array();
    if let [first, second] = steps.as_slice()
        && first.parent == second.parent
        && object.pointer(first.parent.as_str()).is_some_and(Value::is_object)
    {
        let (old, new) =
            if matches!(first.kind, StepKind::Remove) { (first, second) } else { (second, first) };
        if let (StepKind::Remove, StepKind::Insert(value)) = (&old.kind, &new.kind)
            && let Some(was) = object.pointer(old.path().as_str())
            && is_scalar(was)
            && is_scalar(value)
            && old.name != new.name
        {
            let step = |name: &str, kind| PatchStep {
                parent: old.parent.clone(),
                name: name.into(),
                kind,
            };
            let rename = step(&old.name, StepKind::Rename(new.name.clone()));
            let replace = (was != value).then(|| step(&new.name, StepKind::Replace(value.clone())));
            steps = [rename].into_iter().chain(replace).collect();
        }
    }
    steps
}

fn child(parent: &Pointer, name: &str) -> PointerBuf {
    parent.with_trailing_token(name)
}

/// Whether one path is the other, or lies inside it.
pub(super) fn overlap(a: &Pointer, b: &Pointer) -> bool {
    a.starts_with(b) || b.starts_with(a)
}

#[cfg(test)]
mod tests {
    use super::{Pointer, overlap};

    #[test]
    fn paths_overlap_by_whole_steps_and_not_by_characters() {
        for (a, b, expected) in [
            ("/a/b", "/a/b", true),
            ("/a", "/a/b", true),
            ("", "/a", true),
            ("/a/b", "/a/bc", false),
            ("/a/1", "/a/10/b", false),
            ("/a", "/a~1b", false),
            ("/a/", "/a/b", false),
        ] {
            let (a, b) = (Pointer::from_static(a), Pointer::from_static(b));
            assert_eq!([overlap(a, b), overlap(b, a)], [expected; 2], "{a} and {b}");
        }
    }
}
