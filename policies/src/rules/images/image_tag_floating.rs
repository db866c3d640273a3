use crate::behavior::image::Image;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "image-tag-floating",
    &[Note],
    include_str!("image_tag_floating.md"),
    Check::Pods(check),
);

fn check<'a>(_: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    for container in &workload.pod.containers {
        if Image::resolved(&container.image)
            .is_some_and(|image| image.digest.is_none() && image.pulls_always_by_default())
        {
            let message = format!(
                "{} follows the tag latest, so a pod that is merely moved can start another \
                 version",
                container.image
            );
            let help = match container.always_pull {
                Some(_) => "name a version or a digest",
                None => {
                    "name a version or a digest, and set imagePullPolicy, since a live object \
                     keeps the Always that it was given by default"
                }
            };
            out.raise(Note, workload.container_pointer(container, "/image"), message)
                .part(container.name.as_str())
                .help(help);
        }
    }
}
