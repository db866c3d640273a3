//! Well-known images that start a JVM, and the variables that their launch scripts read.

use super::process::Process;
use crate::behavior::launch::Word;

/// What a launch script makes of a variable.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Use {
    /// It passes the value on as options.
    Options,
    /// It passes `-Xmx` and the value, which has a unit such as `512m`.
    Maximum,
    /// The same, for a bare number of mebibytes.
    MaximumInMebibytes,
    /// It passes `-Xms` and the value.
    Initial,
}

pub(super) struct Product {
    /// The last part of each image's name.
    images: &'static [&'static str],
    /// The rule set from which the image counts as a JVM.
    pub(super) ruleset: u32,
    /// A later one overrides an earlier one. Those with a common name or ending, such as
    /// `JAVA_OPTS` and `KAFKA_HEAP_OPTS`, are read for every image and override all of these.
    pub(super) variables: &'static [(&'static str, Use)],
    /// Variables that the script unsets or passes over.
    pub(super) ignored: &'static [&'static str],
    /// The script passes an `-Xmx` of its own when none of its variables sizes the heap, and that
    /// beats `JAVA_TOOL_OPTIONS`.
    pub(super) has_default_heap: bool,
    /// The share of the container's memory to advise for the heap.
    pub(super) heap_percent: i128,
}

/// The share of a container's memory to advise for the heap of most programs.
pub(super) const HEAP_PERCENT: i128 = 75;

const PLAIN: Product = Product {
    images: &[],
    ruleset: 1,
    variables: &[],
    ignored: &[],
    has_default_heap: false,
    heap_percent: HEAP_PERCENT,
};
/// These need as much again outside the heap, for direct buffers and the file cache.
const DATA_STORE: Product = Product { has_default_heap: true, heap_percent: 50, ..PLAIN };
const ELASTIC: Product = Product { ignored: &["JAVA_TOOL_OPTIONS", "JAVA_OPTS"], ..DATA_STORE };
const ELASTICSEARCH: Product =
    Product { variables: &[("ELASTICSEARCH_HEAP_SIZE", Use::Maximum)], ..ELASTIC };

const PRODUCTS: [Product; 18] = [
    Product { images: &["jenkins", "jetty", "tomcat", "wildfly"], ..PLAIN },
    Product {
        images: &["activemq"],
        variables: &[("ACTIVEMQ_OPTS_MEMORY", Use::Options)],
        ..PLAIN
    },
    Product {
        images: &["bamboo", "bitbucket", "confluence", "jira-servicemanagement", "jira-software"],
        ruleset: 2,
        variables: &[("JVM_MINIMUM_MEMORY", Use::Initial), ("JVM_MAXIMUM_MEMORY", Use::Maximum)],
        has_default_heap: true,
        ..PLAIN
    },
    Product {
        images: &["cassandra"],
        variables: &[("MAX_HEAP_SIZE", Use::Maximum), ("JVM_EXTRA_OPTS", Use::Options)],
        ..DATA_STORE
    },
    Product {
        images: &["druid"],
        ruleset: 2,
        variables: &[("DRUID_XMS", Use::Initial), ("DRUID_XMX", Use::Maximum)],
        ..DATA_STORE
    },
    Product { images: &["elasticsearch"], ..ELASTICSEARCH },
    Product { images: &["elasticsearch-oss"], ruleset: 2, ..ELASTICSEARCH },
    Product { images: &["cp-kafka", "kafka"], ..DATA_STORE },
    Product { images: &["keycloak"], variables: &[("JAVA_OPTS_KC_HEAP", Use::Options)], ..PLAIN },
    Product { images: &["logstash"], ..ELASTIC },
    Product { images: &["logstash-oss"], ruleset: 2, ..ELASTIC },
    Product {
        images: &["neo4j"],
        ruleset: 2,
        variables: &[
            ("NEO4J_dbms_memory_heap_initial__size", Use::Initial),
            ("NEO4J_dbms_memory_heap_max__size", Use::Maximum),
            ("NEO4J_server_memory_heap_initial__size", Use::Initial),
            ("NEO4J_server_memory_heap_max__size", Use::Maximum),
        ],
        has_default_heap: false,
        ..DATA_STORE
    },
    Product {
        images: &["nexus3"],
        ruleset: 2,
        variables: &[("INSTALL4J_ADD_VM_PARAMS", Use::Options)],
        ..DATA_STORE
    },
    Product {
        images: &["nifi"],
        ruleset: 2,
        variables: &[("NIFI_JVM_HEAP_INIT", Use::Initial), ("NIFI_JVM_HEAP_MAX", Use::Maximum)],
        has_default_heap: true,
        ..PLAIN
    },
    Product {
        images: &["opensearch"],
        variables: &[("OPENSEARCH_HEAP_SIZE", Use::Maximum)],
        ..ELASTIC
    },
    Product {
        images: &["solr"],
        variables: &[
            ("SOLR_JAVA_MEM", Use::Options),
            ("SOLR_HEAP", Use::Maximum),
            ("SOLR_OPTS", Use::Options),
        ],
        ..DATA_STORE
    },
    Product {
        images: &["sonarqube"],
        ruleset: 2,
        variables: &[
            ("SONARQUBE_MIN_HEAP_SIZE", Use::Initial),
            ("SONARQUBE_MAX_HEAP_SIZE", Use::Maximum),
        ],
        // The container runs three JVMs, and each gets this heap.
        heap_percent: 25,
        ..PLAIN
    },
    Product {
        images: &["zookeeper"],
        variables: &[
            ("ZK_SERVER_HEAP", Use::MaximumInMebibytes),
            ("SERVER_JVMFLAGS", Use::Options),
            ("ZOO_HEAP_SIZE", Use::MaximumInMebibytes),
            ("JVMFLAGS", Use::Options),
        ],
        has_default_heap: true,
        ..PLAIN
    },
];

/// Other programs use these names too: ScyllaDB's chart sets the first for a server in C++.
const AMBIGUOUS: [&str; 3] = ["MAX_HEAP_SIZE", "JVM_EXTRA_OPTS", "JVMFLAGS"];

impl Process<'_, '_> {
    /// Whether it runs a metrics exporter that loads a small part of the classes that a service
    /// does.
    pub(crate) fn is_small_jvm_tool(&self) -> bool {
        let image = self.image_name();
        let is_exporter_jar = |word: &Word<'_>| {
            ["jmx_prometheus_httpserver", "jmx_prometheus_standalone"]
                .iter()
                .any(|jar| word.text.contains(jar))
        };
        ["jmx-exporter", "jmx_exporter", "cloudwatch-exporter"].iter().any(|it| image.ends_with(it))
            || self.commands.iter().flatten().any(is_exporter_jar)
    }
}

impl Product {
    pub(super) fn by_image(process: &Process<'_, '_>) -> Option<&'static Self> {
        let name = process.image_name();
        PRODUCTS.iter().find(|product| product.images.contains(&name))
    }

    /// For an image under another name, the product that alone reads one of the container's own
    /// variables.
    pub(super) fn by_variable(process: &Process<'_, '_>) -> Option<&'static Self> {
        let names = process.container.env.iter().map(|variable| variable.name.as_str());
        names.filter(|name| !AMBIGUOUS.contains(name)).find_map(|name| {
            PRODUCTS.iter().find(|it| it.variables.iter().any(|(known, _)| *known == name))
        })
    }
}
