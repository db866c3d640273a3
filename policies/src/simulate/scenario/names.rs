//! Finds a workload by the name that a user gives.

use super::{Owner, OwnerId};
use crate::ObjectId;
use crate::simulate::{Error, Request};

const SHORT_KINDS: [(&str, &str); 3] =
    [("deploy", "deployment"), ("sts", "statefulset"), ("ds", "daemonset")];

/// `name` is `NAME`, `KIND/NAME`, `NAMESPACE/NAME` or `NAMESPACE/KIND/NAME`.
pub(super) fn find<'a>(
    owners: &[Owner<'a>],
    name: &str,
    request: &Request,
    is_eligible: impl Fn(&Owner<'a>) -> bool,
) -> Result<OwnerId, Error> {
    let eligible = || owners.iter().enumerate().filter(|(_, owner)| is_eligible(owner));
    let mut found: Vec<_> = eligible().filter(|(_, owner)| is_named(owner.id, name)).collect();
    // A name that several namespaces use means the workload in the request's namespace.
    let is_local = |owner: &Owner<'_>| Some(owner.id.namespace()) == request.namespace.as_deref();
    if found.iter().any(|(_, owner)| is_local(owner)) {
        found.retain(|(_, owner)| is_local(owner));
    }
    match found[..] {
        [(only, _)] => Ok(only),
        [] => Err(Error::unknown("workload", name, eligible().map(|(_, owner)| owner.full_name()))),
        _ => {
            let choices = found.iter().map(|(_, owner)| owner.full_name()).collect();
            Err(Error::Ambiguous { name: name.to_owned(), choices })
        }
    }
}

fn is_named(id: &ObjectId, name: &str) -> bool {
    match name.split('/').collect::<Vec<_>>()[..] {
        [name] => name == id.name(),
        [qualifier, name] => {
            name == id.name() && (is_kind(id, qualifier) || qualifier == id.namespace())
        }
        [namespace, kind, name] => {
            name == id.name() && is_kind(id, kind) && namespace == id.namespace()
        }
        _ => false,
    }
}

/// As kubectl takes it: `deployment`, `deployments`, `deploy` or `deployment.apps`.
fn is_kind(id: &ObjectId, written: &str) -> bool {
    let written = written.split('.').next().unwrap_or(written).to_lowercase();
    let kind = id.kind().to_lowercase();
    written == kind
        || written.strip_suffix('s') == Some(&kind)
        || SHORT_KINDS.contains(&(&written, &kind))
}
