use std::cell::RefCell;

use crate::rules::parents;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "resources-misspelt",
    &[Error],
    include_str!("resources_misspelt.md"),
    Check::Document(check),
)
.for_files_only();

fn check<'a>(root: seaworthy_document::Node<'_>, object: &'a Object, out: &mut Findings<'a>) {
    let Some(workload) = object.downcast::<Workload>() else { return };
    // Values of the wrong type were reported when the object was read.
    let problems = RefCell::default();
    for container in workload.pod.containers.iter().filter(|it| it.has_misspelt_resources) {
        let tree = Field::new(root, &problems).at(workload.container_pointer(container, ""));
        for misspelling in Misspelling::find(tree) {
            // Renaming the key would lose whatever is already under the right one.
            let can_rename = !tree.at(&misspelling.meant).is_set();
            report(&workload, container, &misspelling, can_rename, out);
        }
    }
}

fn report(
    workload: &Workload,
    container: &Container,
    Misspelling { written, meant }: &Misspelling,
    can_rename: bool,
    out: &mut Findings<'_>,
) {
    let is_resource_name = written
        .parent()
        .is_some_and(|parent| parent == "/resources/requests" || parent == "/resources/limits");
    let consequence = if is_resource_name {
        "is no resource name, so the API server refuses the object"
    } else {
        "is no field: kubectl refuses it, and tools that do not validate drop it, so it takes no \
         effect"
    };
    let [from, to] = [written, meant].map(|field| workload.container_pointer(container, field));
    let [written, meant] = [written, meant].map(|field| key_path(field));
    let finding = out.raise(Error, &from, format!("{written} in {container} {consequence}"));
    finding.part(format!("{}/{written}", container.name));
    if can_rename {
        finding
            .help(format!("write it as {meant}"))
            .unsafe_fix(parents::rename(workload, &from, &to));
    } else {
        finding.help(format!("merge it into {meant}"));
    }
}

/// `resources.limit`. It is part of the fingerprint, so it must not follow how fields are
/// displayed.
fn key_path(field: &Pointer) -> String {
    field.tokens().map(|key| key.decoded().into_owned()).collect::<Vec<_>>().join(".")
}
