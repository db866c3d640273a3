//! Saves memory for a host that keeps a whole cluster. Most labels and resource lists there are
//! repeated by thousands of objects.

use super::labels::Label;
use super::pool::Pool;
use super::resources::Amount;
use super::{Object, Spec};

#[derive(Debug, Default)]
pub struct SharedParts {
    labels: Pool<Label>,
    resources: Pool<[Amount]>,
}

impl SharedParts {
    /// Makes the object use the same memory as earlier ones for the parts that are equal. Its value
    /// does not change.
    pub fn share(&mut self, object: &mut Object) {
        object.labels.share(&mut self.labels);
        object.annotations.share(&mut self.labels);
        match &mut object.spec {
            Spec::Node(node) => node.allocatable.share(&mut self.resources),
            Spec::Workload(workload) => {
                workload.pod.labels.share(&mut self.labels);
                workload.pod.annotations.share(&mut self.labels);
                for container in &mut workload.pod.containers {
                    container.resources.requests.share(&mut self.resources);
                    container.resources.limits.share(&mut self.resources);
                }
            }
            _ => {}
        }
    }
}
