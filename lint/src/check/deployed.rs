//! What the way in which Flux or Argo CD deploys an object means for its findings.

use seaworthy_document::Value;
use seaworthy_policies::Finding;

use crate::files::Files;
use crate::load::{Manifests, Provenance};
use crate::locate::{Locator, locate_deployer};
use crate::report::{Field, ObjectName};

/// Whether a finding is true of what the cluster gets.
pub(super) fn holds(
    finding: &Finding<'_>,
    manifests: &Manifests,
    locator: &mut Locator<'_>,
) -> bool {
    let provenance = |object| manifests.origin(object).and_then(|origin| origin.provenance);
    // Argo CD can be told to leave the autoscaler's count in place when it syncs.
    if finding.rule.id() == "hpa-replicas-conflict"
        && provenance(finding.object)
            .is_some_and(|it| it.inputs.keeps_replicas_of(finding.object.id()))
    {
        return false;
    }
    // Values that are not in view could change any field that the known ones do not set.
    let mut cited = vec![(finding.object, &finding.pointer)];
    for related in &finding.related {
        if finding.rests_on_another_object || std::ptr::eq(related.object, finding.object) {
            cited.push((related.object, &related.pointer));
        }
    }
    for (index, (object, pointer)) in cited.into_iter().enumerate() {
        if provenance(object).is_none_or(|it| it.inputs.first_sure_layer.is_none()) {
            continue;
        }
        // A related map, such as a pod's labels, is there to explain and is not what is at fault.
        let node = locator.document(object).and_then(|root| root.at(pointer));
        let only_explains = index > 0 && node.is_some_and(|node| node.value() == Value::Map);
        if !only_explains && !locator.is_sure(object, pointer) {
            return false;
        }
    }
    true
}

/// The objects that deployed a render, from the outermost in.
pub(super) fn chain(files: &Files, provenance: &Provenance) -> Vec<Field> {
    let mut chain = Vec::new();
    for deployer in provenance.deployer.chain() {
        let (object, location) =
            (ObjectName(deployer.id.clone()), locate_deployer(files, deployer));
        chain.insert(0, Field { object, pointer: "".into(), location });
    }
    chain
}
