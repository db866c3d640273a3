//! Elects the one replica that audits, through a Lease.
//!
//! A Lease is taken over when it has not changed for its duration by our own clock, so the
//! replicas' clocks need not agree.

use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;
use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use tokio::time::{sleep, timeout};

use crate::cluster::{Installation, is_conflict, post_params, with_timeout};

const DURATION_SECONDS: u8 = 30;
/// A leader that cannot renew for this long steps down, before another may take over.
const RENEW_DEADLINE: Duration = Duration::from_secs(20);
const INTERVAL: Duration = Duration::from_secs(5);
const RELEASE_TIME: Duration = Duration::from_secs(2);

pub(super) struct Election {
    installation: Installation,
    identity: String,
    /// The Lease as we last saw it, and when it first looked like that.
    observed: Option<(LeaseSpec, Instant)>,
}

impl Election {
    pub(super) fn new(installation: Installation) -> Self {
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| installation.name.clone());
        let identity = format!("{host}_{:016x}", RandomState::new().hash_one(std::process::id()));
        Self { installation, identity, observed: None }
    }

    /// Returns when this replica leads.
    pub(super) async fn acquire(&mut self) {
        while self.claim().await != Some(true) {
            sleep(INTERVAL).await;
        }
    }

    /// Returns when this replica no longer leads.
    pub(super) async fn keep_renewing(&mut self) {
        loop {
            let renewal = async {
                loop {
                    sleep(INTERVAL).await;
                    if let Some(held) = self.claim().await {
                        return held;
                    }
                }
            };
            if timeout(RENEW_DEADLINE, renewal).await != Ok(true) {
                return;
            }
        }
    }

    /// Lets another replica take over at once. If this fails, the Lease runs out instead.
    pub(super) async fn release(&self) {
        let release = async {
            let (api, name) = (self.installation.api::<Lease>(), &self.installation.name);
            let mut lease = api.get(name).await?;
            let spec = lease.spec.get_or_insert_default();
            if spec.holder_identity.take_if(|holder| *holder == self.identity).is_some() {
                api.replace(name, &post_params(), &lease).await?;
            }
            kube::Result::<()>::Ok(())
        };
        if !matches!(timeout(RELEASE_TIME, release).await, Ok(Ok(()))) {
            tracing::debug!("cannot release the Lease");
        }
    }

    /// Whether we hold the Lease now; `None` when that is not known.
    async fn claim(&mut self) -> Option<bool> {
        let outcome = with_timeout(self.try_claim()).await;
        if let Err(error) = &outcome
            && !is_conflict(error)
        {
            tracing::warn!(error = format!("{error:#}"), "cannot claim the audit's Lease");
        }
        outcome.ok()
    }

    async fn try_claim(&mut self) -> Result<bool> {
        let mut lease = self.installation.get_or_create::<Lease>(&self.installation.name).await?;
        let spec = lease.spec.get_or_insert_default();
        let now = Some(MicroTime(Timestamp::now()));
        if spec.holder_identity.as_ref() != Some(&self.identity) {
            if !self.is_free(spec) {
                return Ok(false);
            }
            spec.holder_identity = Some(self.identity.clone());
            spec.acquire_time.clone_from(&now);
            spec.lease_transitions = Some(spec.lease_transitions.unwrap_or(0).saturating_add(1));
        }
        spec.lease_duration_seconds = Some(DURATION_SECONDS.into());
        spec.renew_time = now;
        self.installation.api().replace(&self.installation.name, &post_params(), &lease).await?;
        Ok(true)
    }

    fn is_free(&mut self, spec: &LeaseSpec) -> bool {
        self.observed.take_if(|(seen, _)| seen != spec);
        let (_, since) = self.observed.get_or_insert_with(|| (spec.clone(), Instant::now()));
        spec.holder_identity.as_deref().is_none_or(str::is_empty)
            || since.elapsed() > Duration::from_secs(DURATION_SECONDS.into())
    }
}
