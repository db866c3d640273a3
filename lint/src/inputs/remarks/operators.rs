//! Well-known custom resources that end in pods which no manifest shows.

use std::collections::HashSet;

use seaworthy_policies::unstable::api_group;
use seaworthy_policies::{Kind, Object, ObjectId};

use crate::files::Files;
use crate::load::{Fault, Manifests};
use crate::locate::locate_faults;
use crate::report::{ObjectName, Reason, Remark, Unchecked};

type KindsByGroup = &'static [(&'static str, &'static [&'static str])];

/// An operator makes pods for each object of these kinds.
const MAKE_PODS: KindsByGroup = &[
    ("acid.zalan.do", &["postgresql"]),
    ("actions.github.com", &["AutoscalingRunnerSet"]),
    ("actions.summerwind.dev", &["RunnerDeployment", "RunnerSet"]),
    ("agent.k8s.elastic.co", &["Agent"]),
    ("agones.dev", &["Fleet", "GameServer"]),
    ("apm.k8s.elastic.co", &["ApmServer"]),
    (
        "apps.kruise.io",
        &[
            "AdvancedCronJob",
            "BroadcastJob",
            "CloneSet",
            "DaemonSet",
            "StatefulSet",
            "UnitedDeployment",
        ],
    ),
    ("apps.openshift.io", &["DeploymentConfig"]),
    ("argoproj.io", &["ArgoCD", "CronWorkflow", "EventBus", "EventSource", "Sensor", "Workflow"]),
    ("beat.k8s.elastic.co", &["Beat"]),
    ("cassandra.datastax.com", &["CassandraDatacenter"]),
    ("ceph.rook.io", &["CephCluster", "CephFilesystem", "CephNFS", "CephObjectStore"]),
    ("clickhouse.altinity.com", &["ClickHouseInstallation"]),
    ("crdb.cockroachlabs.com", &["CrdbCluster"]),
    ("databases.spotahome.com", &["RedisFailover"]),
    ("dragonflydb.io", &["Dragonfly"]),
    ("elasticsearch.k8s.elastic.co", &["Elasticsearch"]),
    ("flink.apache.org", &["FlinkDeployment"]),
    ("grafana.integreatly.org", &["Grafana"]),
    ("jaegertracing.io", &["Jaeger"]),
    ("jobset.x-k8s.io", &["JobSet"]),
    ("k8s.keycloak.org", &["Keycloak"]),
    ("k8s.mariadb.com", &["MariaDB", "MaxScale"]),
    ("k8ssandra.io", &["K8ssandraCluster"]),
    (
        "kafka.strimzi.io",
        &["Kafka", "KafkaBridge", "KafkaConnect", "KafkaMirrorMaker2", "KafkaNodePool"],
    ),
    ("keda.sh", &["ScaledJob"]),
    ("kibana.k8s.elastic.co", &["Kibana"]),
    ("kubeflow.org", &["MPIJob", "Notebook", "PyTorchJob", "TFJob", "XGBoostJob"]),
    ("kubevirt.io", &["VirtualMachine"]),
    ("leaderworkerset.x-k8s.io", &["LeaderWorkerSet"]),
    ("logstash.k8s.elastic.co", &["Logstash"]),
    ("minio.min.io", &["Tenant"]),
    ("mongodbcommunity.mongodb.com", &["MongoDBCommunity"]),
    ("monitoring.coreos.com", &["Alertmanager", "Prometheus", "PrometheusAgent", "ThanosRuler"]),
    ("mysql.oracle.com", &["InnoDBCluster"]),
    ("opensearch.opster.io", &["OpenSearchCluster"]),
    ("opentelemetry.io", &["OpenTelemetryCollector"]),
    (
        "operator.victoriametrics.com",
        &["VLSingle", "VMAgent", "VMAlert", "VMAlertmanager", "VMAuth", "VMCluster", "VMSingle"],
    ),
    ("pgv2.percona.com", &["PerconaPGCluster"]),
    ("pingcap.com", &["TidbCluster"]),
    ("postgres-operator.crunchydata.com", &["PostgresCluster"]),
    ("postgresql.cnpg.io", &["Cluster", "Pooler"]),
    ("psmdb.percona.com", &["PerconaServerMongoDB"]),
    ("pxc.percona.com", &["PerconaXtraDBCluster"]),
    ("rabbitmq.com", &["RabbitmqCluster"]),
    ("ray.io", &["RayCluster", "RayJob", "RayService"]),
    ("redis.redis.opstreelabs.in", &["Redis", "RedisCluster", "RedisReplication", "RedisSentinel"]),
    ("scylla.scylladb.com", &["ScyllaCluster"]),
    ("serving.knative.dev", &["Configuration", "Service"]),
    ("serving.kserve.io", &["InferenceService"]),
    ("sparkoperator.k8s.io", &["ScheduledSparkApplication", "SparkApplication"]),
];

/// A controller installs charts or manifests for each object of these kinds.
const DEPLOY: KindsByGroup = &[
    ("fleet.cattle.io", &["GitRepo"]),
    ("fluxcd.controlplane.io", &["ResourceSet"]),
    ("helm.cattle.io", &["HelmChart"]),
    ("helm.crossplane.io", &["Release"]),
    ("helm.fluxcd.io", &["HelmRelease"]),
    ("install.istio.io", &["IstioOperator"]),
    ("kappctrl.k14s.io", &["App"]),
    ("packaging.carvel.dev", &["PackageInstall"]),
];

/// An entry for each such object that is being linted.
pub(super) fn unchecked(files: &Files, manifests: &Manifests) -> Vec<Unchecked> {
    let objects = || manifests.all().iter().flat_map(|loaded| &loaded.parsed.objects);
    // A dump of a cluster holds the workloads that the operator made, and those are checked.
    let owners: HashSet<_> =
        objects().filter_map(|object| object.controller()).map(identity).collect();
    let mut seen = HashSet::new();
    let mut entries = Vec::new();
    for object in objects() {
        let Some(message) = why_unchecked(object) else { continue };
        let Some(origin) = manifests.origin(object) else { continue };
        if !origin.render.role.is_linted() || owners.contains(&identity(object.id())) {
            continue;
        }
        let fault = Fault { place: origin.place, pointer: String::new(), message: message.into() };
        for Remark { location, message } in locate_faults(files, origin.render, &[fault]) {
            // Several overlays may include one base.
            if seen.insert((location.to_string(), identity(object.id()))) {
                let object = Some(ObjectName(object.id().clone()));
                let reason = Reason::Kind;
                entries.push(Unchecked {
                    location,
                    object,
                    message,
                    reason,
                    fails_by_default: false,
                });
            }
        }
    }
    entries
}

fn identity(id: &ObjectId) -> (&str, &str, &str) {
    (id.kind(), id.namespace(), id.name())
}

fn why_unchecked(object: &Object) -> Option<&'static str> {
    // A kind that the config's `workloads` maps is no longer `Other`.
    if object.kind() != Kind::Other {
        return None;
    }
    let (group, kind) = (api_group(object.id().api_version()), object.id().kind());
    let is_in = |table: KindsByGroup| {
        table.iter().any(|(known, kinds)| *known == group && kinds.contains(&kind))
    };
    if is_in(MAKE_PODS) {
        Some("an operator makes its pods")
    } else if is_in(DEPLOY) {
        Some("what it deploys is not followed")
    } else {
        None
    }
}
