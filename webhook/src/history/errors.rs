//! The errors of one version of an object, reduced to what tells whether a later error is the same.

use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::LazyLock;

use seaworthy_policies::unstable::{container_names, is_scaled_to_zero};
use seaworthy_policies::{Context, Finding, Index, Object, Severity};

use crate::cache::CacheContents;
use crate::settings::Settings;

/// What was in view when errors were found.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Basis {
    Alone,
    AcrossObjects,
}

/// An error's identity, with the name of its container kept apart so that a rename can be seen.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) struct ErrorId {
    /// The rule, the object, and the rest of the finding's part.
    cause: u32,
    container: Option<u32>,
}

/// Both lists are sorted.
#[derive(Debug, Eq, PartialEq)]
pub(crate) struct Errors {
    basis: Basis,
    containers: Box<[u32]>,
    ids: Box<[ErrorId]>,
}

impl Errors {
    /// The errors among the findings of a check or a review of `subject`.
    pub(crate) fn among<'a>(
        findings: impl IntoIterator<Item = &'a Finding<'a>>,
        subject: &Object,
        basis: Basis,
    ) -> Self {
        let mut containers: Box<[_]> = container_names(subject).map(short_hash).collect();
        containers.sort_unstable();
        let mut errors = Self { basis, containers, ids: Box::default() };
        let found = findings.into_iter().filter(|finding| finding.severity == Severity::Error);
        let ids: BTreeSet<_> = found.map(|finding| errors.id_of(finding)).collect();
        errors.ids = ids.into_iter().collect();
        errors
    }

    /// The errors that `object` shows by itself, or would show if it had pods. Only those whose
    /// field lies under `pointer` count.
    pub(crate) fn of(object: &Object, mut alone: Context<'_>, pointer: &str) -> Self {
        alone.min_severity = Severity::Error;
        let scaled_up = ScaledUp::of(object);
        let mut findings = match &scaled_up {
            Some(scaled_up) => scaled_up.errors(alone),
            None => alone.check(object),
        };
        findings.retain(|finding| finding.pointer.starts_with(pointer));
        Self::among(&findings, object, Basis::Alone)
    }

    /// The part of a finding about a container is its name, or its name, a slash and more.
    pub(crate) fn id_of(&self, finding: &Finding<'_>) -> ErrorId {
        let part = finding.part.as_str();
        let (name, rest) = part.split_once('/').unwrap_or((part, ""));
        let container = Some(short_hash(name)).filter(|name| self.has_container(*name));
        let (id, part) = (finding.object.id(), if container.is_some() { rest } else { part });
        ErrorId { cause: short_hash((finding.rule.id(), id.kind(), id.name(), part)), container }
    }

    pub(crate) fn ids(&self) -> BTreeSet<ErrorId> {
        self.ids.iter().copied().collect()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    pub(super) fn bytes(&self) -> usize {
        const ALLOCATIONS: usize = 32;
        ALLOCATIONS + size_of::<Self>() + size_of_val(&*self.containers) + size_of_val(&*self.ids)
    }

    /// Takes out of `fresh`, which holds errors of the version `now`, those that this earlier
    /// version had.
    ///
    /// An error in a container with a new name is old if a container that had it is gone. Each
    /// container that is gone accounts for only one, so a second container's error stays fresh.
    pub(crate) fn remove_from(&self, fresh: &mut BTreeSet<ErrorId>, now: &Self) {
        // An error that used to rest on a second object is new once it shows by itself.
        if self.basis == Basis::AcrossObjects && now.basis == Basis::Alone {
            return;
        }
        let (gone, added) = (self.count_outside(now), now.count_outside(self));
        fresh.retain(|id| {
            let is_renamed = id.container.is_some_and(|name| !self.has_container(name))
                && added.get(&id.cause) <= gone.get(&id.cause);
            !is_renamed && self.ids.binary_search(id).is_err()
        });
    }

    /// Counts, by cause, the errors in containers that `other` does not have.
    fn count_outside(&self, other: &Self) -> HashMap<u32, usize> {
        let mut counts = HashMap::new();
        for id in &self.ids {
            if id.container.is_some_and(|name| !other.has_container(name)) {
                *counts.entry(id.cause).or_default() += 1;
            }
        }
        counts
    }

    fn has_container(&self, name: u32) -> bool {
        self.containers.binary_search(&name).is_ok()
    }
}

/// A workload that has no replicas, as it would be with some. Most rules pass over one with none.
pub(crate) struct ScaledUp([Object; 2]);

impl ScaledUp {
    pub(crate) fn of(object: &Object) -> Option<Self> {
        is_scaled_to_zero(object).then(|| Self([1, 3].map(|count| object.scaled_to(count))))
    }

    /// The errors that it has at two different counts, which are therefore not due to the count.
    pub(crate) fn errors<'a>(&'a self, mut context: Context<'a>) -> Vec<Finding<'a>> {
        context.min_severity = Severity::Error;
        let [mut errors, others] = self.0.each_ref().map(|scaled| context.check(scaled));
        let others: BTreeSet<_> = others.iter().map(|it| (it.rule.id(), &it.part)).collect();
        errors.retain(|error| others.contains(&(error.rule.id(), &error.part)));
        errors
    }
}

/// A context that sees no other object, and knows of the cluster only its version.
pub(crate) fn alone<'a>(settings: &'a Settings, cluster: Option<&CacheContents>) -> Context<'a> {
    static NOTHING: LazyLock<Index> = LazyLock::new(Index::default);
    let mut context = settings.context(&NOTHING);
    if let Some(cluster) = cluster {
        context.version = cluster.context(settings).version;
    }
    context
}

pub(super) fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

/// For values that are compared only within one object, where 32 bits are plenty.
pub(super) fn short_hash(value: impl Hash) -> u32 {
    hash(value) as u32
}
