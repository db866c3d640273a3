use crate::Object;
use crate::index::order;
use crate::model::{ARGO_CD_HOOK, HELM_HOOK};
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "object-duplicate",
    &[Warning],
    include_str!("object_duplicate.md"),
    Check::Any(check),
)
.for_files_only();

/// There are few phases, so among this many copies some will share one.
const MOST_COMPARED: usize = 64;

fn check<'a>(scope: &Scope<'a>, out: &mut Findings<'a>) {
    let object = scope.subject;
    let copies = scope.context.index.alternatives(object.id());
    if copies.len() < 2 {
        return;
    }
    // Copies in different files are for different environments, so only those with the same path
    // count. Everything that one chart or overlay renders has the same path.
    let at = copies.partition_point(|copy| order(copy.path(), object.path()).is_lt());
    let mut earlier = copies[at..]
        .iter()
        .take_while(|copy| copy.path == object.path && !std::ptr::eq(copy.as_ref(), object))
        .take(MOST_COMPARED);
    let Some(first) = earlier.find(|copy| share_a_phase(copy, object)) else { return };
    let is_hook = |copy: &Object| copy.annotations.get(ARGO_CD_HOOK).is_some();
    // Argo CD drops repeated names before it looks at hooks.
    let consequence = if is_hook(first) || is_hook(object) {
        "Argo CD keeps only the last, even of hooks in different phases"
    } else {
        "whichever is applied last replaces the other"
    };
    out.raise(
        Warning,
        "/metadata/name",
        format!("{} is defined twice, so {consequence}", object.id()),
    )
    .because(first, "/metadata/name", "also defined here")
    .help("remove or rename one");
}

/// Whether Helm sends both at one step. It creates a hook anew for each of its events, and apart
/// from the release's ordinary objects.
fn share_a_phase(one: &Object, other: &Object) -> bool {
    match (one.annotations.get(HELM_HOOK), other.annotations.get(HELM_HOOK)) {
        (None, None) => true,
        (Some(one), Some(other)) => {
            events(one).any(|event| events(other).any(|it| it.eq_ignore_ascii_case(event)))
        }
        _ => false,
    }
}

/// Helm has nine events, so a longer list adds none.
fn events(annotation: &str) -> impl Iterator<Item = &str> {
    let names = annotation.split(',').map(str::trim).take(16);
    names.map(|name| if name == "test-success" { "test" } else { name })
}
