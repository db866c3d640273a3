//! How a rule's own file declares it.

use seaworthy_document::Node;

use super::ruleset::ruleset_of;
use crate::finding::Findings;
use crate::model::{Autoscaler, Budget, Of, Service, Workload};
use crate::rule::Requirements;
use crate::scope::Scope;
use crate::{Kind, Object, Rule, Severity};

#[derive(Debug)]
pub(crate) struct Definition {
    id: &'static str,
    severities: &'static [Severity],
    page: &'static str,
    requirements: Requirements,
    pub(crate) check: Check,
}

type CheckOf<T> = for<'a> fn(&Scope<'a>, Of<'a, T>, &mut Findings<'a>);
pub(crate) type DocumentCheck = for<'a> fn(Node<'_>, &'a Object, &mut Findings<'a>);

/// A rule's function, by the objects that it is called for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Check {
    /// Each workload that runs pods: not one at zero replicas, nor a finished one.
    Pods(CheckOf<Workload>),
    /// Each workload, for what the API server refuses even at zero replicas.
    Workload(CheckOf<Workload>),
    Budget(CheckOf<Budget>),
    Autoscaler(CheckOf<Autoscaler>),
    Service(CheckOf<Service>),
    /// Each object, which is `scope.subject`.
    Any(for<'a> fn(&Scope<'a>, &mut Findings<'a>)),
    /// Each document's whole tree, with the object that was made of it.
    ///
    /// The tree is not kept, so the rule runs while the document is read. It sees no other object,
    /// and an object that names no namespace has not been given one yet.
    Document(DocumentCheck),
}

impl Definition {
    /// `severities` lists those that the rule can give, worst first.
    pub(crate) const fn new(
        id: &'static str,
        severities: &'static [Severity],
        page: &'static str,
        check: Check,
    ) -> Self {
        let requirements =
            Requirements { kinds: &[], runs_without_kinds: false, files_only: false };
        Self { id, severities, page, requirements, check }
    }

    /// Names the kinds without which the rule cannot run at all.
    pub(crate) const fn needing(mut self, kinds: &'static [Kind]) -> Self {
        self.requirements.kinds = kinds;
        self
    }

    /// Names the kinds that most of the rule's cases need. The rule still runs without them, and
    /// must itself leave those cases alone.
    pub(crate) const fn mostly_needing(mut self, kinds: &'static [Kind]) -> Self {
        self.requirements.runs_without_kinds = true;
        self.needing(kinds)
    }

    pub(crate) const fn for_files_only(mut self) -> Self {
        self.requirements.files_only = true;
        self
    }

    /// The rule as the config and the findings know it.
    pub(super) fn rule(&self) -> &'static Rule {
        Rule::named(self.id).expect("every definition is listed in its family")
    }

    pub(crate) fn to_rule(&self, family: &'static str, position: u8) -> Rule {
        let Self { id, severities, page, requirements, .. } = *self;
        Rule { id, family, severities, page, requirements, ruleset: ruleset_of(id), position }
    }
}
