//! The kinds that are watched. Secrets and ConfigMaps never are.

use anyhow::Result;
use k8s_openapi::api::{apps, autoscaling, batch, core, policy};
use kube::api::ApiResource;
use kube::error::DiscoveryError;
use kube::{Client, Resource};
use seaworthy_policies::Kind;
use seaworthy_policies::config::WorkloadKind;

#[derive(Clone)]
pub(super) struct Source {
    pub(super) group: String,
    pub(super) name: String,
    pub(super) kind: Kind,
    /// `None` for a kind that a cluster may lack.
    built_in: Option<ApiResource>,
}

impl Source {
    pub(super) fn standard() -> Vec<Self> {
        vec![
            Self::built_in::<core::v1::Namespace>(),
            Self::built_in::<core::v1::Node>(),
            Self::built_in::<core::v1::LimitRange>(),
            Self::built_in::<core::v1::PersistentVolumeClaim>(),
            Self::built_in::<core::v1::Pod>(),
            Self::built_in::<core::v1::ReplicationController>(),
            Self::built_in::<apps::v1::DaemonSet>(),
            Self::built_in::<apps::v1::Deployment>(),
            Self::built_in::<apps::v1::ReplicaSet>(),
            Self::built_in::<apps::v1::StatefulSet>(),
            Self::built_in::<batch::v1::CronJob>(),
            Self::built_in::<batch::v1::Job>(),
            Self::built_in::<policy::v1::PodDisruptionBudget>(),
            Self::built_in::<autoscaling::v2::HorizontalPodAutoscaler>(),
            Self::optional("argoproj.io", "Rollout"),
            Self::optional("keda.sh", "ScaledObject"),
            Self::optional("apps.openshift.io", "DeploymentConfig"),
        ]
    }

    /// `None` for a kind that the model knows anyway.
    pub(super) fn configured(mapping: &WorkloadKind) -> Option<Self> {
        let source = Self::optional(&mapping.group, &mapping.kind);
        (source.kind == Kind::Other).then_some(Self { kind: Kind::CustomWorkload, ..source })
    }

    fn built_in<K: Resource<DynamicType = ()>>() -> Self {
        let built_in = Some(ApiResource::erase::<K>(&()));
        Self { built_in, ..Self::optional(&K::group(&()), &K::kind(&())) }
    }

    fn optional(group: &str, name: &str) -> Self {
        let kind = Kind::of(group, name);
        Self { group: group.to_owned(), name: name.to_owned(), kind, built_in: None }
    }

    /// Names the watch in logs and metrics. A configured kind may share its name with another.
    pub(super) fn label(&self) -> String {
        match self.kind {
            Kind::CustomWorkload => format!("{}.{}", self.name, self.group),
            _ => self.name.clone(),
        }
    }

    /// Whether the cache is unfit for use while this kind is behind. Pods only add evidence, and a
    /// broken extension must not switch off the checks of everything else.
    pub(super) fn is_essential(&self) -> bool {
        self.built_in.is_some() && self.kind != Kind::Pod
    }

    /// Where the cluster serves this kind, if it does.
    pub(super) async fn locate(&self, client: &Client) -> Result<Option<ApiResource>> {
        if self.built_in.is_some() {
            return Ok(self.built_in.clone());
        }
        let group = match kube::discovery::group(client, &self.group).await {
            Err(kube::Error::Discovery(DiscoveryError::MissingApiGroup(_))) => return Ok(None),
            found => found?,
        };
        let mut resources = group.resources_by_stability().into_iter().map(|(it, _)| it);
        Ok(resources.find(|resource| resource.kind == self.name))
    }
}
