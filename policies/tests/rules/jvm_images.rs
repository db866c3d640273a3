//! Heaps that an image's launcher sizes, and the settings that rule set 2 adds.

use seaworthy_policies::Severity::{Error, Note, Warning};
use serde_json::Value;

use crate::heap::{java, running};
use crate::support::*;

const EXCEEDS: &str = "heap-exceeds-limit";
const UNSET: &str = "heap-unset";
const STARVED: &str = "startup-cpu-starved";
const THREADS: (&str, &str) = ("BPL_JVM_THREAD_COUNT", "250");

fn latest(workload: Value) -> World {
    world([workload]).config("version: 1\nruleset: 2")
}

fn image(name: &str, command: &str, env: &[(&str, &str)]) -> Value {
    running(command, env).container("image", &format!("'example.com/{name}:1'"))
}

fn limit(workload: Value, memory: &str) -> Value {
    workload.container("resources/limits/memory", memory)
}

fn buildpack(options: &str) -> Value {
    running("[]", &[THREADS, ("JAVA_TOOL_OPTIONS", options)])
}

#[test]
fn a_buildpack_refuses_what_does_not_fit_beside_its_fixed_regions() {
    // 240Mi of code cache, 250 stacks, 10Mi of direct memory and 14MB of metaspace are 513.4Mi.
    latest(buildpack("-Xmx511m")).says(EXCEEDS, Warning, "reserves at least 514Mi");
    latest(buildpack("-Xmx510m")).is_silent(EXCEEDS);
    latest(buildpack("-Xmx768m")).says(
        EXCEEDS,
        Warning,
        "remove -Xmx768m and any -Xms, so that it sizes the heap, or raise the limit to 1536Mi",
    );
    latest(buildpack("-Xms600m")).says(EXCEEDS, Warning, "with -Xms600m, that is over");
    latest(running("[]", &[THREADS, ("JAVA_OPTS", "-Xmx768m")])).says(EXCEEDS, Warning, "-Xmx768m");
    latest(buildpack("-Xmx768m -Xss256k -XX:ReservedCodeCacheSize=64M")).is_silent(EXCEEDS);
    for more in ["-XX:MaxMetaspaceSize=200m", "-XX:MaxDirectMemorySize=200m", "-Xss2m"] {
        latest(buildpack(&format!("-Xmx400m {more}"))).says(EXCEEDS, Warning, "does not start");
    }
    for more in [("BPL_JVM_HEAD_ROOM", "20"), ("BPL_JVM_LOADED_CLASS_COUNT", "30000")] {
        let env = [THREADS, more, ("JAVA_TOOL_OPTIONS", "-Xmx400m")];
        latest(running("[]", &env)).says(EXCEEDS, Warning, "does not start");
    }
    latest(buildpack("-Xmx768m $(MORE)")).is_silent(EXCEEDS);
}

#[test]
fn a_buildpack_refuses_a_small_limit_with_no_heap_setting() {
    let with = |env| latest(limit(running("[]", &[env]), "512Mi"));
    with(THREADS).says(EXCEEDS, Warning, "does not start. raise the limit to 896Mi");
    with(("BPL_JVM_THREAD_COUNT", "50")).is_silent(EXCEEDS);
    with(("BPL_JVM_HEAD_ROOM", "0")).says(EXCEEDS, Note, "unless the image lowers");
    // Without the -Xmx this would still be refused, so removing it is not advised.
    latest(limit(buildpack("-Xmx128m"), "512Mi")).says(EXCEEDS, Warning, "start. raise the limit");
}

#[test]
fn a_buildpacks_own_maximum_beats_a_percentage_but_not_later_options() {
    for options in ["-XX:MaxRAMPercentage=100.0", "-XX:MaxHeapSize=2g", "-Dmode=prod"] {
        latest(buildpack(options)).is_silent(EXCEEDS);
        latest(buildpack(options)).is_silent(UNSET);
    }
    latest(running("[/cnb/process/web]", &[("JAVA_TOOL_OPTIONS", "-Da=b")])).is_silent(UNSET);
    latest(running("[]", &[THREADS, ("_JAVA_OPTIONS", "-Xmx2g")])).says(
        EXCEEDS,
        Error,
        "remove -Xmx2g, so that the buildpack sizes the heap",
    );
    // This command takes the launcher's place.
    latest(running("[java, -Xmx768m, Main]", &[THREADS])).is_silent(EXCEEDS);
    latest(limit(running("[sleep, '1']", &[THREADS]), "64Mi")).is_silent(EXCEEDS);
}

#[test]
fn a_products_size_variable_is_read_and_advised_in_its_own_unit() {
    for (name, variable, value, advice) in [
        ("zookeeper", "ZOO_HEAP_SIZE", "1024", "set ZOO_HEAP_SIZE=768, or"),
        ("zookeeper", "ZK_SERVER_HEAP", "1024", "set ZK_SERVER_HEAP=768, or"),
        ("renamed", "ZOO_HEAP_SIZE", "1024", "set ZOO_HEAP_SIZE=768, or"),
        ("zookeeper", "JVMFLAGS", "-Xmx1g", "set -Xmx768m"),
        ("cassandra", "MAX_HEAP_SIZE", "1G", "set MAX_HEAP_SIZE=512m, or raise the limit to 2Gi"),
        ("elasticsearch", "ELASTICSEARCH_HEAP_SIZE", "1024m", "set ELASTICSEARCH_HEAP_SIZE=512m"),
        ("solr", "SOLR_HEAP", "1g", "set SOLR_HEAP=512m"),
        ("solr", "SOLR_JAVA_MEM", "-Xms1g -Xmx1g", "set -Xmx512m and -Xms512m"),
        ("neo4j", "NEO4J_server_memory_heap_max__size", "1G", "max__size=512m"),
        ("sonarqube", "SONARQUBE_MAX_HEAP_SIZE", "1g", "set SONARQUBE_MAX_HEAP_SIZE=256m"),
    ] {
        for command in ["[]", "[/scripts/start.sh]", "[bash, -ec, 'cd /; exec /opt/entrypoint']"] {
            latest(image(name, command, &[(variable, value)])).says(EXCEEDS, Warning, advice);
        }
        latest(image(name, "[chown, -R, app, /data]", &[(variable, value)])).is_silent(EXCEEDS);
    }
    let both = [("NIFI_JVM_HEAP_INIT", "1g"), ("NIFI_JVM_HEAP_MAX", "1g")];
    latest(image("nifi", "[]", &both)).says(EXCEEDS, Warning, "768m and NIFI_JVM_HEAP_INIT=768m");
}

#[test]
fn a_size_variable_that_is_overridden_or_for_another_program_is_not_read() {
    for workload in [
        image("scylladb", "[]", &[("MAX_HEAP_SIZE", "2G")]),
        image("kafka", "[]", &[("ZOO_HEAP_SIZE", "2048")]),
        image("zookeeper", "[]", &[("JVMFLAGS", "-Xms64m -Xmx64m"), ("ZOO_HEAP_SIZE", "2048")]),
        image("solr", "[]", &[("SOLR_HEAP", "256m"), ("SOLR_JAVA_MEM", "-Xmx2g")]),
    ] {
        latest(workload).is_silent(EXCEEDS);
    }
}

#[test]
fn a_launcher_may_drop_or_override_the_jvms_own_variable() {
    let large = [("JAVA_TOOL_OPTIONS", "-Xmx4g")];
    for name in ["elasticsearch", "opensearch", "logstash", "kafka", "solr"] {
        latest(image(name, "[]", &large)).is_silent(EXCEEDS);
        latest(image(name, "[java, Main]", &large)).says(EXCEEDS, Error, "-Xmx4g");
    }
    latest(image("tomcat", "[]", &large)).says(EXCEEDS, Error, "-Xmx4g");
    latest(image("elasticsearch", "[]", &[("JAVA_OPTS", "-Xmx4g")])).is_silent(EXCEEDS);
    latest(image("elasticsearch", "[]", &[("ES_JAVA_OPTS", "-Xms1g -Xmx1g")])).says(
        EXCEEDS,
        Warning,
        "set -Xmx512m and -Xms512m, or raise the limit to 2Gi",
    );
    latest(image("kafka", "[start.sh]", &[("JAVA_TOOL_OPTIONS", "-Da=b")])).is_silent(UNSET);
}

#[test]
fn a_script_on_a_known_image_is_a_jvm_unless_it_is_a_helper() {
    let slow = |command| image("kafka", command, &[]).container("resources/limits/cpu", "300m");
    for command in ["[/scripts/setup.sh]", "[bash, /scripts/setup.sh]", "[bin/kafka-server-start]"]
    {
        latest(slow(command)).says(STARVED, Warning, "is a JVM");
    }
    for command in ["[sleep, infinity]", "[sh, -c, 'cp a.sh b.sh; tail -f log']"] {
        latest(slow(command)).is_silent(STARVED);
    }
    let mut beside = slow("[/scripts/reload.sh]");
    let containers = beside.pointer_mut("/spec/template/spec/containers").unwrap();
    containers.as_array_mut().unwrap().insert(0, parse("{name: server, image: kafka}"));
    latest(beside).is_silent(STARVED);
}

#[test]
fn a_small_exporter_is_not_held_to_a_services_estimate() {
    let slow =
        |name, command| latest(image(name, command, &[]).container("resources/limits/cpu", "100m"));
    slow("jmx-exporter", "[java, -jar, a.jar]").is_silent(STARVED);
    slow("tools", "[java, -jar, jmx_prometheus_httpserver.jar]").is_silent(STARVED);
    let agent = "[java, '-javaagent:jmx_prometheus_javaagent.jar', Main]";
    slow("cart", agent).says(STARVED, Warning, "is a JVM");
}

#[test]
fn nodes_percentage_wins_in_any_position() {
    let (low, large) = ("--max-old-space-size-percentage=60", "--max-old-space-size=4096");
    latest(running(&format!("[node, {large}, a.js]"), &[("NODE_OPTIONS", low)])).is_silent(EXCEEDS);
    latest(running(&format!("[node, {low}, {large}, a.js]"), &[])).is_silent(EXCEEDS);
    let with = |options| latest(running("[node, a.js]", &[("NODE_OPTIONS", options)]));
    with("--max-old-space-size-percentage=100 --max-old-space-size=64").says(
        EXCEEDS,
        Error,
        "set --max-old-space-size-percentage=75",
    );
    with("--max_old_space_size_percentage 92.5").says(EXCEEDS, Warning, "=92.5 lets");
    with("--max-old-space-size-percentage=101").is_silent(EXCEEDS);
}

#[test]
fn without_container_support_the_heap_follows_the_node() {
    let off = "'-XX:-UseContainerSupport'";
    latest(java(off)).says(EXCEEDS, Warning, "on a node with 4Gi or more");
    latest(java(off)).is_silent(UNSET);
    let half = format!("{off}, '-XX:MaxRAMPercentage=50.0'");
    latest(java(&half)).says(EXCEEDS, Warning, "2Gi or more");
    latest(java(&half)).says(EXCEEDS, Warning, "set -Xmx768m");
    for sized in ["-Xmx512m", "'-XX:MaxRAM=1g'", "'-XX:+UseContainerSupport'"] {
        latest(java(&format!("{off}, {sized}"))).is_silent(EXCEEDS);
    }
    latest(limit(java(off), "32Gi")).is_silent(EXCEEDS);
    latest(java("'-XX:+UseContainerSupport'")).says(UNSET, Note, "stops at 256Mi");
}

#[test]
fn a_new_cause_fails_nothing_in_rule_set_one_and_an_old_one_keeps_its_severity() {
    let nodejs = running("[nodejs, --max-old-space-size=2048, a.js]", &[]);
    for (workload, released, opted_in) in [
        (buildpack("-Xmx768m"), Note, Warning),
        (buildpack("-Xmx900m"), Warning, Warning),
        (buildpack("-Xmx2g"), Error, Error),
        (image("zookeeper", "[]", &[("ZOO_HEAP_SIZE", "1024")]), Note, Warning),
        (running("[node, --max-old-space-size-percentage=100]", &[]), Note, Error),
        (java("'-XX:-UseContainerSupport'"), Note, Warning),
        (nodejs, Warning, Error),
    ] {
        assert_eq!(world([workload.clone()]).severities(EXCEEDS), [released], "{workload}");
        assert_eq!(latest(workload).severities(EXCEEDS), [opted_in]);
    }
    world([running("[nodejs, a.js, --max-old-space-size=2048]", &[])]).is_silent(EXCEEDS);
    let slow = image("kafka", "[start.sh]", &[])
        .container("resources/limits/cpu", "100m")
        .container("livenessProbe", "{tcpSocket: {port: 9092}}");
    for rule in [STARVED, "liveness-kills-startup"] {
        assert_eq!(world([slow.clone()]).severities(rule), [Note]);
        assert_eq!(latest(slow.clone()).severities(rule), [Warning]);
    }
}
