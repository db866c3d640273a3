//! Completes the list of what was not checked, and applies the user's policy to it.

use std::path::Path;

use seaworthy_policies::Kind;
use seaworthy_policies::unstable::{UncheckedPolicy, unchecked_policy};

use crate::discover::Remarks;
use crate::files::Files;
use crate::gitops::DeployerKind;
use crate::load::{DocumentRef, Manifests};
use crate::locate::locate_field;
use crate::report::{ObjectName, Reason, Remark, Unchecked};
use crate::settings::Configs;

/// The deployers that were not followed: those with a misspelt kind, and those that came to light too
/// late, such as the ones that are read as plain files after their overlay failed.
pub(super) fn add_unfollowed(files: &Files, manifests: &Manifests, remarks: &mut Remarks) {
    for (number, loaded) in manifests.all().iter().enumerate() {
        if !loaded.render.role.is_linted() || !loaded.settings.config.render.gitops {
            continue;
        }
        let destination = manifests.destination(number);
        for (object, place) in loaded.parsed.objects.iter().zip(&loaded.parsed.places) {
            if object.kind() != Kind::Other {
                continue;
            }
            let (reason, message) =
                match (DeployerKind::of(object.id()), DeployerKind::meant_by(object.id())) {
                    (Some(_), _) if !destination.is_followed => (
                        Reason::Tool,
                        "it was not followed, since it showed only after a render".to_owned(),
                    ),
                    (None, Some(meant)) => {
                        (Reason::Kind, format!("there is no such kind; did you mean {meant}?"))
                    }
                    _ => continue,
                };
            let document = DocumentRef {
                render: loaded.render.clone(),
                provenance: destination.provenance.clone(),
                place: *place,
            };
            remarks.unchecked.push(Unchecked {
                location: locate_field(files, &document.field(""))
                    .map(|it| it.location())
                    .unwrap_or_default(),
                object: Some(ObjectName(object.id().clone())),
                message,
                reason,
                fails_by_default: false,
            });
        }
    }
}

/// Sorts the entries, drops those that several environments share, and copies to the errors each
/// one that fails the run. `flag` beats the config of the file that an entry points at.
pub(super) fn apply(
    files: &Files,
    configs: &Configs,
    flag: Option<UncheckedPolicy>,
    remarks: &mut Remarks,
) {
    fn key(entry: &Unchecked) -> impl Ord {
        (entry.location.order(), entry.object.as_ref().map(|name| &name.0), &entry.message)
    }
    remarks.unchecked.sort_by(|a, b| key(a).cmp(&key(b)));
    remarks.unchecked.dedup_by(|a, b| key(a).cmp(&key(b)).is_eq());
    for entry in &remarks.unchecked {
        let settings = match entry.location.file() {
            Some(name) => configs.nearest(files, &files.real(Path::new(name))),
            None => configs.first().clone(),
        };
        let policy = flag.or(unchecked_policy(&settings.config));
        if policy.map_or(entry.fails_by_default, |policy| policy == UncheckedPolicy::Fail) {
            remarks
                .errors
                .push(Remark { location: entry.location.clone(), message: entry.message.clone() });
        }
    }
}
