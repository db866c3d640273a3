//! Finds out whether the API server can reach the webhook, which `failurePolicy: Ignore` hides.
//!
//! The check applies this installation's Lease as a dry run, with a label that a dedicated entry of
//! the webhook configuration selects. A replica that gets that review answers with a known warning,
//! so the warning proves that the API server reached one.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use http::header::WARNING;
use k8s_openapi::api::coordination::v1::Lease;
use kube::api::{Patch, PatchParams};
use kube::core::Request;

use crate::cluster::{self, FIELD_MANAGER, Installation, with_timeout};
use crate::metrics::Metrics;

pub(crate) const LABEL: &str = "seaworthy/self-check";
pub(crate) const ANSWER: &str = "seaworthy: the self-check arrived";

const INTERVAL: Duration = Duration::from_secs(30);
const RETRY: Duration = Duration::from_secs(5);

pub(crate) async fn run(installation: Installation, metrics: Arc<Metrics>) {
    let mut passed_before = None;
    loop {
        let outcome = with_timeout(probe(&installation)).await;
        let passed = outcome.is_ok();
        metrics.self_checked(passed);
        if passed_before.replace(passed) != Some(passed) {
            match outcome {
                Ok(()) => tracing::info!("the API server reaches the webhook"),
                Err(error) => tracing::warn!(error = format!("{error:#}"), "the self-check failed"),
            }
        }
        tokio::time::sleep(if passed { INTERVAL } else { RETRY }).await;
    }
}

async fn probe(installation: &Installation) -> Result<()> {
    let mut lease = cluster::empty::<Lease>(&installation.name);
    lease["metadata"]["labels"][LABEL] = "true".into();
    let request = Request::new(installation.api::<Lease>().resource_url()).patch(
        &installation.name,
        &PatchParams::apply(FIELD_MANAGER).dry_run(),
        &Patch::Apply(lease),
    )?;
    let response = installation.client.send(request.map(Into::into)).await?;
    ensure!(response.status().is_success(), "the dry run was answered {}", response.status());
    let mut warnings = response.headers().get_all(WARNING).iter();
    ensure!(
        warnings.any(|warning| warning.to_str().is_ok_and(|text| text.contains(ANSWER))),
        "the API server admitted a dry run without asking the webhook; check the webhook \
         configuration, the Service's endpoints and the firewall"
    );
    Ok(())
}
