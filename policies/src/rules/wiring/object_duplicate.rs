use crate::index::order;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "object-duplicate",
    &[Warning],
    include_str!("object_duplicate.md"),
    Check::Any(check),
)
.for_files_only();

fn check<'a>(scope: &Scope<'a>, out: &mut Findings<'a>) {
    let object = scope.subject;
    let copies = scope.context.index.alternatives(object.id());
    // Copies in different files are for different environments, so only those with the same path
    // count. Everything that one chart or overlay renders has the same path.
    let at = copies.partition_point(|copy| order(copy.path(), object.path()).is_lt());
    let first = copies.get(at).filter(|copy| copy.path == object.path);
    if let Some(first) =
        first.filter(|first| copies.len() > 1 && !std::ptr::eq(first.as_ref(), object))
    {
        out.raise(
            Warning,
            "/metadata/name",
            format!(
                "{} is defined twice, so whichever is applied last replaces the other",
                object.id()
            ),
        )
        .because(first, "/metadata/name", "also defined here")
        .help("remove or rename one");
    }
}
