use std::cell::RefCell;

use serde_json::json;

use crate::dotted;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "resources-misspelt",
    &[Error],
    include_str!("resources_misspelt.md"),
    Check::Document(check),
)
.for_files_only();

fn check<'a>(root: seaworthy_document::Node<'_>, object: &'a Object, out: &mut Findings<'a>) {
    let Some(workload) = object.view::<Workload>() else { return };
    for container in workload.pod.containers.iter().filter(|it| it.has_misspelt_resources) {
        let Some(tree) = root.at(&workload.container_field(container, "")) else { continue };
        for slip in &Misspelling::find(Field::new(tree, &RefCell::default())) {
            let (written, meant) = (dotted(&slip.written), dotted(&slip.meant));
            let is_resource_name = ["/resources/requests/", "/resources/limits/"]
                .iter()
                .any(|list| slip.written.starts_with(list));
            let consequence = if is_resource_name {
                "is no resource name, so the API server refuses the object"
            } else {
                "is no field: kubectl refuses it, and tools that do not validate drop it, so it \
                 takes no effect"
            };
            let help = if slip.is_vacant {
                format!("write it as {meant}")
            } else {
                format!("merge it into {meant}")
            };
            out.raise(
                Error,
                workload.container_field(container, &slip.written),
                format!("{written} in {container} {consequence}"),
            )
            .part(format!("{}/{written}", container.name))
            .help(help)
            .unsafe_fix(
                slip.is_vacant.then(|| fix(&workload, container, slip)).into_iter().flatten(),
            );
        }
    }
}

fn fix(workload: &Workload, container: &Container, slip: &Misspelling) -> Vec<Edit> {
    let field = |pointer: &str| workload.container_field(container, pointer);
    let parents = [
        ("/resources", container.resources.is_written),
        ("/resources/requests", container.resources.requests_are_written),
    ];
    let is_parent =
        |parent: &str| slip.meant.strip_prefix(parent).is_some_and(|rest| rest.starts_with('/'));
    let absent =
        parents.into_iter().filter(|(parent, is_written)| is_parent(parent) && !is_written);
    let created = absent.map(|(parent, _)| Edit::add(field(parent), json!({})));
    created.chain([Edit::rename(field(&slip.written), field(&slip.meant))]).collect()
}
