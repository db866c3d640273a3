//! The flags and defaults of well-known controllers, release by release, as their source has them.

use std::sync::LazyLock;

use crate::behavior::image::Version;
use crate::config::{Controller, Negative, Parameter, Quirks};

/// The releases of one program, newest first, each with the first version that behaves so.
pub(super) struct Program {
    pub(super) images: &'static [&'static str],
    pub(super) releases: Vec<(Version, Controller)>,
}

const ALWAYS: Version = (0, 0);

/// The spellings that work for any image.
pub(super) static COMMON: LazyLock<Controller> = LazyLock::new(|| Controller {
    qps: parameter(
        "kube-api-qps kube-client-qps k8s-client-qps client-qps qps \
         $KUBE_API_QPS $KUBE_CLIENT_QPS $K8S_CLIENT_QPS $API_SERVER_QPS",
        None,
    ),
    burst: parameter(
        "kube-api-burst kube-client-burst k8s-client-burst client-burst burst \
         $KUBE_API_BURST $KUBE_CLIENT_BURST $K8S_CLIENT_BURST $API_SERVER_QPS_BURST",
        None,
    ),
    workers: vec![parameter(
        "workers worker-threads threadiness concurrent concurrent-workers max-concurrent-reconciles",
        None,
    )],
    ..Controller::default()
});

/// What rule set 1 takes each controller to do, rightly or not. It never changes, and only decides
/// whether a finding is one that a user has yet to opt into.
pub(super) static RULESET_1: LazyLock<Vec<Controller>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("ruleset_1.json")).expect("the table of rule set 1 is valid")
});

/// The first program whose images match decides.
pub(super) static PROGRAMS: LazyLock<Vec<Program>> = LazyLock::new(programs);

#[rustfmt::skip]
fn programs() -> Vec<Program> {
    const KUBE_API: [&str; 2] = ["kube-api-qps", "kube-api-burst"];
    const CLIENT: [&str; 2] = ["client-qps", "client-burst"];
    const PLAIN: [&str; 2] = ["qps", "burst"];
    const KYVERNO: [&str; 2] = ["clientRateLimitQPS", "clientRateLimitBurst"];
    const CILIUM: [&str; 2] = ["k8s-client-qps $CILIUM_K8S_CLIENT_QPS", "k8s-client-burst $CILIUM_K8S_CLIENT_BURST"];
    const CILIUM_OPERATOR: [&str; 2] = [
        "operator-k8s-client-qps $CILIUM_OPERATOR_K8S_CLIENT_QPS",
        "operator-k8s-client-burst $CILIUM_OPERATOR_K8S_CLIENT_BURST",
    ];
    let none = Quirks::default();

    let csi_sidecar = |flag, workers| {
        rate(KUBE_API, 5, 10).workers(flag, workers).quirks(Quirks { workers_wait_on_driver: true, ..none })
    };
    let argo_cd = |negative| {
        // The default burst is twice the QPS, so it is never too small.
        rate(["$ARGOCD_K8S_CLIENT_QPS", "$ARGOCD_K8S_CLIENT_BURST"], 50, None)
            .workers("status-processors $ARGOCD_APPLICATION_CONTROLLER_STATUS_PROCESSORS", 20)
            .workers("operation-processors $ARGOCD_APPLICATION_CONTROLLER_OPERATION_PROCESSORS", 10)
            .quirks(Quirks { negative, ..none })
    };
    let external_secrets = |qps, burst| {
        rate(CLIENT, qps, burst).workers("concurrent", 1)
            .quirks(Quirks { other_commands: &["webhook", "certcontroller"], ..none })
    };
    let velero = |qps, burst| {
        rate(CLIENT, qps, burst).quirks(Quirks { other_commands: &["node-agent", "restic"], ..none })
    };
    let kyverno = |qps, burst| rate(KYVERNO, qps, burst).workers("genWorkers", 10);
    // The default depends on the subcommand too, and is never low, so it is left unknown.
    let crossplane = |multiplier| Controller {
        multiplier: Some(multiplier),
        ..rate(["max-reconcile-rate", ""], None, None).quirks(Quirks { rate_sets_workers: true, ..none })
    };
    let cilium = |names, qps, burst| {
        let config_dir = Some(("config-dir", "cilium-config"));
        rate(names, qps, burst).quirks(Quirks { config_dir, other_commands: &["monitor"], ..none })
    };
    let mut controller_manager = rate(KUBE_API, 20, 30);
    for name in ["deployment", "replicaset", "statefulset", "job", "endpoint", "gc"] {
        controller_manager = controller_manager.workers(&format!("concurrent-{name}-syncs"), None);
    }

    vec![
        program(&["kube-controller-manager"], [(ALWAYS, controller_manager)]),
        program(&["kube-scheduler"], [
            (ALWAYS, Controller { overridden_by: Some("config".to_owned()), ..rate(KUBE_API, 50, 100) }),
        ]),
        program(&["csi-provisioner"], [((2, 0), csi_sidecar("worker-threads", 100))]),
        program(&["csi-attacher"], [((3, 2), csi_sidecar("worker-threads", 10))]),
        program(&["csi-snapshotter"], [((5, 0), csi_sidecar("worker-threads", 10))]),
        program(&["csi-resizer"], [((1, 0), csi_sidecar("workers", 10))]),
        program(&["snapshot-controller"], [((5, 0), rate(KUBE_API, 5, 10).workers("worker-threads", 10))]),
        program(&["cluster-autoscaler"], [((1, 27), rate(["kube-client-qps", "kube-client-burst"], 5, 10))]),
        program(&["vpa-recommender", "vpa-updater", "vpa-admission-controller"], [
            ((1, 5), rate(KUBE_API, 50, 100).workers("update-worker-count", 10)),
            ((0, 10), rate(KUBE_API, 5, 10)),
        ]),
        program(&["karpenter/controller"], [
            (ALWAYS, rate(["kube-client-qps $KUBE_CLIENT_QPS", "kube-client-burst $KUBE_CLIENT_BURST"], 200, 300)),
        ]),
        program(&["argocd"], [((2, 3), argo_cd(Negative::Ignored)), (ALWAYS, argo_cd(Negative::Unlimited))]),
        program(&["workflow-controller"], [(ALWAYS, rate(PLAIN, 20, 30).workers("workflow-workers", 32))]),
        program(&["argo-rollouts"], [((1, 2), rate(PLAIN, 40, 80).workers("rollout-threads", 10))]),
        program(&["cert-manager-controller"], [
            // It drops its limit when it finds API Priority and Fairness, which is on by default.
            ((1, 21), unthrottled()),
            (ALWAYS, rate(KUBE_API, 20, 50).workers("concurrent-workers", 5)
                .quirks(Quirks { config_file: Some("config"), ..none })),
        ]),
        program(&["external-secrets"], [((0, 12), external_secrets(50, 100)), ((0, 6), external_secrets(5, 10))]),
        program(&["kyverno/reports-controller"], [(ALWAYS, rate(KYVERNO, 300, 300))]),
        program(&["kyverno", "kyverno/*-controller"], [
            ((1, 13), kyverno(Some(100), Some(200))),
            ((1, 9), kyverno(Some(20), Some(50))),
            (ALWAYS, kyverno(None, None)),
        ]),
        program(&["keda"], [((2, 9), rate(KUBE_API, 20, 30).workers("$KEDA_SCALEDOBJECT_CTRL_MAX_RECONCILES", 5))]),
        program(&["velero"], [((1, 14), velero(100, 100)), (ALWAYS, velero(20, 30))]),
        program(&["crossplane"], [
            // From here `--max-reconcile-rate` is only a worker count.
            ((2, 1), unthrottled()),
            ((1, 10), crossplane(5)),
            ((1, 6), crossplane(2)),
        ]),
        program(&["cilium"], [
            ((1, 17), cilium(CILIUM, Some(10), Some(20))),
            ((1, 16), cilium(CILIUM, None, None)),
            (ALWAYS, cilium(CILIUM, Some(5), Some(10))),
        ]),
        program(&["cilium/operator*"], [
            ((1, 17), cilium(CILIUM_OPERATOR, Some(100), Some(200))),
            ((1, 16), cilium(CILIUM_OPERATOR, None, None)),
            (ALWAYS, cilium(CILIUM, Some(5), Some(10))),
        ]),
        program(&["tektoncd/pipeline/cmd/controller", "tektoncd/pipeline/controller*"], [
            (ALWAYS, Controller {
                multiplier: Some(2),
                ..rate(KUBE_API, 20, 20).workers("threads-per-controller", 2)
                    .quirks(Quirks { negative: Negative::Refused, ..none })
            }),
        ]),
        program(&["knative.dev/*/cmd/controller"], [
            (ALWAYS, rate(["kube-api-qps $KUBE_API_QPS", "kube-api-burst $KUBE_API_BURST"], None, None)
                .workers("$K_THREADS_PER_CONTROLLER", 2)
                // Zero gives it 5 and 10 for each of the controllers that it runs.
                .quirks(Quirks { negative: Negative::Refused, zero_is_unknown: true, ..none })),
        ]),
        program(&["fluxcd/*-controller", "aws-load-balancer-controller"], [(ALWAYS, unthrottled())]),
        // The `--qps` of a load generator is not about the Kubernetes API.
        program(&["fortio*", "*loadgen*", "*load-gen*", "*loadtest*", "*load-test*"], [(ALWAYS, unthrottled())]),
    ]
}

fn program(
    images: &'static [&'static str],
    releases: impl Into<Vec<(Version, Controller)>>,
) -> Program {
    Program { images, releases: releases.into() }
}

/// `names` are flags, and variables with a `$` before them.
fn parameter(names: &str, default: Option<u32>) -> Parameter {
    let mut parameter = Parameter { default, ..Parameter::default() };
    for name in names.split_whitespace() {
        match name.strip_prefix('$') {
            Some(variable) => parameter.env.push(variable.to_owned()),
            None => parameter.flags.push(name.to_owned()),
        }
    }
    parameter
}

/// A controller with these names and defaults for its QPS and its burst.
fn rate(
    names: [&str; 2],
    qps: impl Into<Option<u32>>,
    burst: impl Into<Option<u32>>,
) -> Controller {
    Controller {
        qps: parameter(names[0], qps.into()),
        burst: parameter(names[1], burst.into()),
        ..Controller::default()
    }
}

fn unthrottled() -> Controller {
    Controller { unthrottled: true, ..Controller::default() }
}

impl Controller {
    fn workers(mut self, names: &str, default: impl Into<Option<u32>>) -> Self {
        self.workers.push(parameter(names, default.into()));
        self
    }

    fn quirks(self, quirks: Quirks) -> Self {
        Self { quirks, ..self }
    }
}
