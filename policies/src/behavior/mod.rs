//! What Kubernetes does with the objects. Rules, the simulator and triage all call this, so that
//! each piece of its behaviour is written once.

pub(crate) mod admission;
pub(crate) mod api_client;
pub(crate) mod apiserver;
pub(crate) mod autoscaling;
pub(crate) mod budget;
pub(crate) mod cron;
pub(crate) mod endpoints;
pub(crate) mod flagger;
pub(crate) mod flow_control;
pub(crate) mod generated;
pub(crate) mod image;
pub(crate) mod launch;
pub(crate) mod limit_range;
pub(crate) mod node_fit;
pub(crate) mod pod_security;
pub(crate) mod quota;
pub(crate) mod refusal;
pub(crate) mod replicas;
pub(crate) mod resources;
pub(crate) mod rollout;
pub(crate) mod scale_down;
pub(crate) mod scheduler;
mod shell;
pub(crate) mod shutdown;
pub(crate) mod startup;
#[cfg(test)]
mod tests;
pub(crate) mod volumes;
pub(crate) mod webhook;
