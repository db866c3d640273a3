//! Which controllers generate objects, and where their names are written.

use super::{Field, Kind};

/// One way in which an object asks a controller to generate others.
pub(super) struct Generator {
    /// The API group and kind of the object that asks. [`ANY`] stands for every one.
    pub(super) group: &'static str,
    pub(super) kind: &'static str,
    pub(super) generates: Kind,
    /// JSON Pointers to the name, in which `*` stands for each item of a list. The first that
    /// leads to any name is used.
    pub(super) names: &'static [&'static str],
    /// One object is generated for each of these endings of the name.
    pub(super) suffixes: &'static [&'static str],
    pub(super) destination: Destination,
    pub(super) applies: fn(Field<'_>) -> bool,
}

pub(super) enum Destination {
    OwnNamespace,
    /// The namespace at this JSON Pointer, or else its own.
    NamespaceAt(&'static str),
    /// It selects namespaces by their labels, which are seldom in view, so any may be meant.
    AnyNamespace,
}

pub(super) const ANY: &str = "*";
const OWN: &str = "/metadata/name";

#[rustfmt::skip]
pub(super) const GENERATORS: &[Generator] = {
    use Kind::{ConfigMap, DaemonSet, Deployment, Secret, Service};
    const FLAGGER_TARGET: &[&str] = &["/spec/targetRef/name"];
    &[
        row("cert-manager.io", "Certificate", Secret, &["/spec/secretName"]),
        row("networking.k8s.io", "Ingress", Secret, &["/spec/tls/*/secretName"]).when(names_an_issuer),
        row("gateway.networking.k8s.io", "Gateway", Secret, &["/spec/listeners/*/tls/certificateRefs/*/name"])
            .when(names_an_issuer),
        row("trust.cert-manager.io", "Bundle", ConfigMap, &[OWN]).anywhere()
            .when(|root| root.at("/spec/target/configMap").is_set()),
        row("trust.cert-manager.io", "Bundle", Secret, &[OWN]).anywhere()
            .when(|root| root.at("/spec/target/secret").is_set()),
        row("", "Service", Secret, &[
            "/metadata/annotations/service.beta.openshift.io~1serving-cert-secret-name",
            "/metadata/annotations/service.alpha.openshift.io~1serving-cert-secret-name",
        ]),

        row("external-secrets.io", "ExternalSecret", Secret, &["/spec/target/name", OWN])
            .when(|root| creates(root.at("/spec/target"), "Secret")),
        row("external-secrets.io", "ExternalSecret", ConfigMap, &["/spec/target/name", OWN])
            .when(|root| creates(root.at("/spec/target"), "ConfigMap")),
        row("external-secrets.io", "ClusterExternalSecret", Secret,
            &["/spec/externalSecretSpec/target/name", "/spec/externalSecretName", OWN]).anywhere()
            .when(|root| creates(root.at("/spec/externalSecretSpec/target"), "Secret")),
        row("kubernetes-client.io", "ExternalSecret", Secret, &[OWN]),
        row("bitnami.com", "SealedSecret", Secret, &[OWN]),
        row("isindir.github.com", "SopsSecret", Secret, &["/spec/secretTemplates/*/name"]),
        row("secrets-store.csi.x-k8s.io", "SecretProviderClass", Secret, &["/spec/secretObjects/*/secretName"]),
        row("onepassword.com", "OnePasswordItem", Secret, &[OWN]),
        row("apps", "Deployment", Secret, &[
            "/metadata/annotations/operator.1password.io~1item-name",
            "/spec/template/metadata/annotations/operator.1password.io~1item-name",
        ]),
        // VaultStaticSecret, VaultDynamicSecret and VaultPKISecret share this field.
        row("secrets.hashicorp.com", ANY, Secret, &["/spec/destination/name"])
            .when(|root| root.at("/spec/destination/create").flag()),
        row("ricoberger.de", "VaultSecret", Secret, &[OWN]),
        row("secrets.infisical.com", "InfisicalSecret", Secret, &["/spec/managedSecretReference/secretName"])
            .in_namespace_at("/spec/managedSecretReference/secretNamespace"),
        row("secrets.infisical.com", "InfisicalSecret", Secret, &["/spec/managedKubeSecretReferences/*/secretName"])
            .anywhere(),
        row("secrets.doppler.com", "DopplerSecret", Secret, &["/spec/managedSecret/name"])
            .in_namespace_at("/spec/managedSecret/namespace"),
        row("k8s.bitwarden.com", "BitwardenSecret", Secret, &["/spec/secretName"]),
        row("spv.no", "AzureKeyVaultSecret", Secret, &["/spec/output/secret/name"]),
        row("spv.no", "AzureKeyVaultSecret", ConfigMap, &["/spec/output/configMap/name"]),
        row("secretgenerator.mittwald.de", ANY, Secret, &[OWN]),
        row("secretgen.k14s.io", ANY, Secret, &[OWN]),
        row("secretgen.carvel.dev", "SecretImport", Secret, &[OWN]),
        row("secretgen.carvel.dev", "SecretTemplate", Secret, &[OWN]),
        row("clustersecret.io", "ClusterSecret", Secret, &[OWN]).anywhere(),

        row("objectbucket.io", "ObjectBucketClaim", Secret, &[OWN]),
        row("objectbucket.io", "ObjectBucketClaim", ConfigMap, &[OWN]),
        row("kafka.strimzi.io", "KafkaUser", Secret, &[OWN]),
        row("kafka.strimzi.io", "Kafka", Secret, &[OWN]).ending(&["-cluster-ca-cert", "-clients-ca-cert"]),
        row("postgresql.cnpg.io", "Cluster", Secret, &[OWN])
            .ending(&["-app", "-superuser", "-ca", "-server", "-replication"]),
        row("rabbitmq.com", "RabbitmqCluster", Secret, &[OWN]).ending(&["-default-user"]),
        row("elasticsearch.k8s.elastic.co", "Elasticsearch", Secret, &[OWN])
            .ending(&["-es-elastic-user", "-es-http-certs-public"]),
        // Crossplane's claims and managed resources have kinds of their users' choosing.
        row(ANY, ANY, Secret, &["/spec/writeConnectionSecretToRef/name"])
            .in_namespace_at("/spec/writeConnectionSecretToRef/namespace"),

        row("flagger.app", "Canary", Deployment, FLAGGER_TARGET).ending(&["-primary"])
            .when(|root| root.at("/spec/targetRef/kind").is("Deployment")),
        row("flagger.app", "Canary", DaemonSet, FLAGGER_TARGET).ending(&["-primary"])
            .when(|root| root.at("/spec/targetRef/kind").is("DaemonSet")),
        row("flagger.app", "Canary", Service, &["/spec/service/name", "/spec/targetRef/name"])
            .ending(&["", "-primary", "-canary"]),
    ]
};

/// Whether cert-manager is asked to issue the certificates that an Ingress or a Gateway names.
fn names_an_issuer(root: Field<'_>) -> bool {
    let annotations = root.at("/metadata/annotations");
    ["cert-manager.io/issuer", "cert-manager.io/cluster-issuer", "kubernetes.io/tls-acme"]
        .iter()
        .any(|key| annotations.get(key).is_set())
}

/// Whether an ExternalSecret's target is of this kind, and is created when it does not exist.
fn creates(target: Field<'_>, kind: &str) -> bool {
    target.at("/manifest/kind").str().unwrap_or("Secret") == kind
        && !matches!(target.get("creationPolicy").str(), Some("Merge" | "None"))
}

/// One object in the generator's own namespace, until one of the methods below says otherwise.
const fn row(
    group: &'static str,
    kind: &'static str,
    generates: Kind,
    names: &'static [&'static str],
) -> Generator {
    let destination = Destination::OwnNamespace;
    Generator { group, kind, generates, names, suffixes: &[""], destination, applies: |_| true }
}

impl Generator {
    const fn when(self, applies: fn(Field<'_>) -> bool) -> Self {
        Self { applies, ..self }
    }

    const fn ending(self, suffixes: &'static [&'static str]) -> Self {
        Self { suffixes, ..self }
    }

    const fn anywhere(self) -> Self {
        Self { destination: Destination::AnyNamespace, ..self }
    }

    const fn in_namespace_at(self, pointer: &'static str) -> Self {
        Self { destination: Destination::NamespaceAt(pointer), ..self }
    }
}
