use crate::behavior::endpoints::{first_backends, has_one_pod};
use crate::behavior::image::Image;
use crate::model::pod_labels::{POD_INDEX, POD_NAME};
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "service-publishes-unready",
    &[Warning],
    include_str!("service_publishes_unready.md"),
    Check::Service(check),
);

/// These servers are unready until someone reaches them to unseal them.
const SEALED_AT_START: [&str; 3] = ["vault", "vault-enterprise", "openbao"];

fn check<'a>(scope: &Scope<'a>, service: Of<'a, Service>, out: &mut Findings<'a>) {
    // A monitor wants to reach unready pods too.
    if !service.publishes_unready || service.is_headless || service.is_for_metrics {
        return;
    }
    let Some(selector) = &service.selector else { return };
    // With one pod there is no ready one for the traffic to go to instead.
    let names_one_pod =
        selector.0.iter().any(|it| [POD_NAME, POD_INDEX].contains(&it.key.as_str()));
    if names_one_pod || has_one_pod(scope, service) {
        return;
    }
    let is_sealed =
        |container: &Container| SEALED_AT_START.contains(&Image::parse(&container.image).name());
    // They label their own pods as active or not, so no template matches such a selector.
    let is_own_label =
        |key: &str| key.strip_suffix("-active").is_some_and(|it| SEALED_AT_START.contains(&it));
    if selector.0.iter().any(|it| is_own_label(&it.key))
        || first_backends(scope, service).iter().any(|it| it.pod.long_running().any(is_sealed))
    {
        return;
    }
    const FIELD: &str = "/spec/publishNotReadyAddresses";
    out.raise(
        Warning,
        FIELD,
        "clients are sent to pods that are starting, failing or stopping, whatever their readiness probes say",
    )
    .help("remove it, and keep it only on the headless Service through which the pods find each other")
    .unsafe_fix([Edit::remove(FIELD)]);
}
