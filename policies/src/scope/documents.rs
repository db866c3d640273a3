//! Whole documents, and objects of kinds that the model knows only by name.

use seaworthy_document::{Document, Node};

use super::Scope;
use crate::index::{IndexKey, nearest_range};
use crate::model::{CustomResourceDefinition, api_group};
use crate::{Kind, Object};

impl<'a> Scope<'a> {
    /// The subject's whole document. The host parses it again, so ask only when it is needed.
    pub(crate) fn document(&self) -> Option<Node<'_>> {
        let document = self.document.get_or_init(|| self.context.host?.document(self.subject));
        document.as_ref().map(Document::root)
    }

    /// What the cluster has under the subject's name, which an apply would update.
    pub(crate) fn stored_document(&self) -> Option<Node<'_>> {
        let host = self.context.host.filter(|_| !self.subject.unnamed)?;
        self.stored_document.get_or_init(|| host.stored(self.subject)).as_ref().map(Document::root)
    }

    /// The CRD in the files that defines a kind.
    pub(crate) fn definition_of(&self, group: &str, kind: &str) -> Option<&'a Object> {
        let defines = |object: &&Object| {
            let definition = object.downcast::<CustomResourceDefinition>();
            definition.is_some_and(|it| it.group == group && it.kind == kind)
        };
        self.candidates(IndexKey::Defines(group, kind)).into_iter().find(defines)
    }

    /// The other copies of an object that are as near to the subject as it is.
    pub(crate) fn rivals_of(&self, chosen: &Object) -> impl Iterator<Item = &'a Object> {
        let copies = self.context.index.alternatives(chosen.id());
        let nearest = copies[nearest_range(copies, self.subject.path())].iter();
        nearest.map(|copy| &**copy).filter(move |copy| !std::ptr::eq(*copy, chosen))
    }

    /// The objects of any kind that may be in the namespace and have the name, if that is not empty.
    /// Those of a kind that the model does not know come from every namespace, since it may have none.
    pub(crate) fn of_kind(
        &self,
        group: &str,
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> Vec<&'a Object> {
        let model_kind = Kind::of(group, kind);
        let is_namespaced = crate::model::kind_info(model_kind).is_none_or(|info| info.namespaced);
        let namespace = if is_namespaced { namespace } else { "" };
        let key = match model_kind {
            Kind::Other => IndexKey::OtherKind(kind),
            _ if !name.is_empty() => IndexKey::Name(namespace, name),
            _ if model_kind.is_workload() => IndexKey::Workloads(namespace),
            _ => IndexKey::Kind(namespace, model_kind),
        };
        let is_of_kind =
            |it: &&Object| it.id().kind() == kind && api_group(it.id().api_version()) == group;
        super::by_name(self.candidates(key).into_iter().filter(is_of_kind).collect(), |it| it)
    }
}
