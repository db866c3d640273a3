//! Whether a controller will generate an object that no manifest has.

use crate::index::IndexKey;
use crate::model::{ANY_NAMESPACE, Generated};
use crate::scope::Scope;
use crate::{Kind, Object};

/// The object in view for which one of this kind and name is generated in the subject's namespace.
pub(crate) fn generator_of<'a>(scope: &Scope<'a>, kind: Kind, name: &str) -> Option<&'a Object> {
    let namespaces = [scope.namespace(), ANY_NAMESPACE];
    let generates_it = |object: &&Object| {
        let is_it = |generated: &Generated| {
            generated.kind == kind
                && generated.name == name
                && namespaces.contains(&generated.namespace(object.id().namespace()))
        };
        !object.terminating && object.generates.iter().any(is_it)
    };
    let others = namespaces.into_iter().flat_map(|it| scope.sample(IndexKey::Generates(it, name)));
    [scope.subject].into_iter().chain(others).find(generates_it)
}
