//! Keeps `caBundle` in this installation's webhook configurations up to date.

use anyhow::{Context, Result};
use k8s_openapi::ByteString;
use k8s_openapi::api::admissionregistration::v1::{
    MutatingWebhookConfiguration, ValidatingWebhookConfiguration, WebhookClientConfig,
};
use kube::api::{ApiResource, DynamicObject, Patch, PatchParams};
use kube::{Api, ResourceExt};
use serde::Deserialize;
use serde_json::json;

use crate::cluster::{FIELD_MANAGER, Installation};

/// A webhook configuration of either kind, as it was when it was read.
pub(super) struct Registration {
    api: Api<DynamicObject>,
    object: DynamicObject,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WebhookEntry {
    name: String,
    client_config: WebhookClientConfig,
}

impl Registration {
    /// Those that exist. The mutating one is optional, and an operator may delete either.
    pub(super) async fn read_all(installation: &Installation) -> Result<Vec<Self>> {
        let mut found = Vec::new();
        for resource in [
            ApiResource::erase::<ValidatingWebhookConfiguration>(&()),
            ApiResource::erase::<MutatingWebhookConfiguration>(&()),
        ] {
            let api = Api::all_with(installation.client.clone(), &resource);
            let object = api.get_opt(&installation.name).await;
            let object = object.with_context(|| format!("cannot read the {}", resource.kind))?;
            found.extend(object.map(|object| Self { api, object }));
        }
        Ok(found)
    }

    /// Returns whether the bundle was there already. Fails if the object has changed since it was
    /// read, so that a slow replica cannot put an older bundle back.
    pub(super) async fn publish(&self, installation: &Installation, bundle: &[u8]) -> Result<bool> {
        let bundle = Some(ByteString(bundle.to_vec()));
        let webhooks = Option::<Vec<WebhookEntry>>::deserialize(&self.object.data["webhooks"])?;
        let outdated: Vec<_> = webhooks
            .iter()
            .flatten()
            .filter(|webhook| calls_us(&webhook.client_config, installation))
            .filter(|webhook| webhook.client_config.ca_bundle != bundle)
            .map(|webhook| json!({"name": webhook.name, "clientConfig": {"caBundle": bundle}}))
            .collect();
        if outdated.is_empty() {
            return Ok(true);
        }
        let patch = json!({
            "metadata": {"resourceVersion": self.object.resource_version()},
            "webhooks": outdated,
        });
        let params = PatchParams::apply(FIELD_MANAGER);
        self.api.patch(&installation.name, &params, &Patch::Strategic(patch)).await?;
        tracing::info!("published the CA bundle");
        Ok(false)
    }
}

fn calls_us(client: &WebhookClientConfig, installation: &Installation) -> bool {
    client.service.as_ref().is_some_and(|service| {
        service.name == installation.name && service.namespace == installation.namespace
    })
}
