//! What Kubernetes does. Rules and the simulator both call this, so they cannot disagree.

pub(crate) mod api_client;
pub(crate) mod budget;
pub(crate) mod cron;
pub(crate) mod flow_control;
pub(crate) mod image;
pub(crate) mod launch;
pub(crate) mod node_fit;
pub(crate) mod replicas;
pub(crate) mod resources;
pub(crate) mod rollout;
pub(crate) mod scale_down;
pub(crate) mod scheduler;
mod shell;
pub(crate) mod startup;
#[cfg(test)]
mod tests;

pub(crate) use crate::model::pod_labels;
