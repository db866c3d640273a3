//! Gives the rules the whole documents that the model does not keep, and notes what they pass over.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::{Arc, MutexGuard, PoisonError};

use seaworthy_document::Document;
use seaworthy_policies::unstable::{Earlier, Host, UncheckedPolicy, opts_into, unchecked_policy};
use seaworthy_policies::{Object, ObjectId};

use super::Inputs;
use crate::files::Files;
use crate::load::{DocumentRef, FieldRef};
use crate::locate::locate_field;
use crate::report::{ObjectName, Reason, Remark, Unchecked, counted};

/// The Lists whose items are kept, since each item would otherwise parse the whole List again.
const MOST_LISTS: usize = 16;

#[derive(Debug, Default)]
pub(super) struct HostState {
    /// By the number of the render and that of the part.
    lists: HashMap<(usize, u32), Arc<[Option<Document>]>>,
    /// By the policy, binding or custom resource, its field and the reason.
    unchecked: BTreeMap<(ObjectId, String, String), Skipped>,
    /// The tags of the custom resources that have no CRD in view.
    undefined: HashSet<u64>,
}

#[derive(Debug)]
struct Skipped {
    /// The expression, or one of the subjects if only the cluster has that.
    field: Option<FieldRef>,
    subjects: BTreeSet<ObjectId>,
    /// The user has opted into the rule set, and has chosen a policy for what is unchecked.
    policy: Option<UncheckedPolicy>,
}

/// What the rules could not do in one check.
#[derive(Debug, Default)]
pub(crate) struct PassedOver {
    pub(crate) unchecked: Vec<Unchecked>,
    pub(crate) errors: Vec<Remark>,
    pub(crate) notices: Vec<Remark>,
    pub(crate) without_definition: usize,
}

impl Inputs {
    fn state(&self) -> MutexGuard<'_, HostState> {
        self.host.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn field_of(&self, object: &Object, pointer: &str) -> Option<FieldRef> {
        let origin = self.manifests.origin(object)?;
        let render = self.manifests.all()[origin.number].render.clone();
        let provenance = self.manifests.destination(origin.number).provenance.clone();
        Some(DocumentRef { render, provenance, place: origin.place }.field(pointer))
    }

    /// Call it once the rules have run.
    pub(crate) fn passed_over(&self, files: &Files) -> PassedOver {
        let HostState { unchecked, undefined, .. } = std::mem::take(&mut *self.state());
        let mut passed =
            PassedOver { without_definition: undefined.len(), ..PassedOver::default() };
        for ((source, _, reason), Skipped { field, subjects, policy }) in unchecked {
            let message = match subjects.first().filter(|first| **first != source) {
                None => reason,
                Some(first) if subjects.len() == 1 => format!("not evaluated on {first}: {reason}"),
                Some(first) => {
                    let others = counted(subjects.len() - 1, "other object");
                    format!("not evaluated on {first} and {others}: {reason}")
                }
            };
            let range = field.and_then(|field| locate_field(files, &field));
            let location = range.map(|it| it.location()).unwrap_or_default();
            if policy == Some(UncheckedPolicy::Fail) {
                passed.errors.push(Remark { location: location.clone(), message: message.clone() });
            }
            let (object, reason) = (Some(ObjectName(source)), Reason::Expression);
            passed.unchecked.push(Unchecked {
                location,
                object,
                message,
                reason,
                fails_by_default: false,
            });
        }
        for (message, is_forbidden) in self.kept.live.iter().flat_map(|live| live.stored.failures())
        {
            let list = if is_forbidden { &mut passed.notices } else { &mut passed.errors };
            list.push(Remark::general(message));
        }
        passed
    }
}

impl Host for Inputs {
    fn document(&self, object: &Object) -> Option<Document> {
        let Some(origin) = self.manifests.origin(object) else {
            return self.kept.live.as_ref()?.stored.get(object.id());
        };
        let (key, item) = ((origin.number, origin.place.part), origin.place.item as usize);
        let kept = self.state().lists.get(&key).cloned();
        if let Some(items) = kept {
            return items.get(item)?.clone();
        }
        let parsed = origin.render.file.source.parse(origin.place.part);
        let mut items: Vec<_> = parsed.into_iter().map(|(_, document)| document.ok()).collect();
        if items.len() == 1 {
            return items.pop()?;
        }
        let (document, lists) = (items.get(item)?.clone(), &mut self.state().lists);
        if lists.len() >= MOST_LISTS {
            lists.clear();
        }
        lists.insert(key, items.into());
        document
    }

    fn stored(&self, object: &Object) -> Option<Document> {
        let live = self.kept.live.as_ref().filter(|live| live.may_have(object))?;
        live.stored.get(object.id())
    }

    fn earlier(&self, object: &Object) -> Option<Earlier<'_>> {
        self.earlier_version(object)
    }

    fn list_stored(&self, api_version: &str, kind: &str) -> Option<Arc<[Document]>> {
        self.kept.live.as_ref()?.stored.list(api_version, kind)
    }

    fn stored_definition(&self, group: &str, kind: &str) -> Option<Document> {
        self.kept.live.as_ref()?.stored.definition(group, kind)
    }

    fn report_unchecked(&self, subject: &Object, source: &Object, pointer: &str, reason: &str) {
        if !self.is_linted(subject) && !self.is_linted(source) {
            return;
        }
        let config = self.settings_of(subject).unwrap_or(&self.fallback).config();
        let chosen = self.unchecked_flag.or(unchecked_policy(config));
        let policy = chosen.filter(|_| opts_into(config, 2));
        let key = (source.id().clone(), pointer.to_owned(), reason.to_owned());
        let mut state = self.state();
        let skipped = state.unchecked.entry(key);
        let skipped = skipped.or_insert(Skipped { field: None, subjects: BTreeSet::new(), policy });
        if policy == Some(UncheckedPolicy::Fail) {
            skipped.policy = policy;
        }
        skipped.subjects.insert(subject.id().clone());
        // The place must not depend on which thread came first.
        if skipped.subjects.first() == Some(subject.id()) {
            skipped.field = self.field_of(source, pointer).or_else(|| self.field_of(subject, ""));
        }
    }

    fn report_undefined(&self, subject: &Object) {
        if self.is_linted(subject) {
            self.state().undefined.insert(subject.tag());
        }
    }
}
