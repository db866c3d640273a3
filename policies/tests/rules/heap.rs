use seaworthy_policies::Severity::{Error, Note, Warning};
use serde_json::{Value, json};

use crate::support::*;

const EXCEEDS: &str = "heap-exceeds-limit";
const UNSET: &str = "heap-unset";

/// A container with a 1Gi memory limit.
pub(crate) fn running(command: &str, env: &[(&str, &str)]) -> Value {
    let env =
        Value::from_iter(env.iter().map(|(name, value)| json!({"name": name, "value": value})));
    deployment("web", 1)
        .container("resources/limits/memory", "1Gi")
        .container("command", command)
        .container("env", &env.to_string())
}

pub(crate) fn java(options: &str) -> Value {
    running(&format!("[java, {options}, -jar, app.jar]"), &[])
}

fn settings(data: &str) -> Value {
    object("v1", "ConfigMap", "settings").with("/data", data)
}

#[test]
fn a_heap_is_judged_by_what_it_leaves() {
    world([java("-Xmx1G")]).says(EXCEEDS, Error, "reach 1Gi under a 1Gi memory limit");
    world([java("-Xmx1048576k")]).says(EXCEEDS, Error, "set -Xmx768m");
    world([java("-Xmx1023m")]).says(EXCEEDS, Warning, "leaves 1Mi");
    world([java("-Xmx871m")]).says(EXCEEDS, Warning, "leaves 153Mi");
    world([java("-Xmx870m")]).is_silent(EXCEEDS);
    world([java("-Xmx15g").container("resources/limits/memory", "16Gi")]).is_silent(EXCEEDS);
    world([java("-Xmx2g").container("resources", "{}")]).is_silent(EXCEEDS);
    for refused in [
        "-Xmx2Gi",
        "-Xmx1.5g",
        "-Xmx99999999999t",
        "'-XX:MaxRAMPercentage=120'",
        "'-XX:MaxRAMFraction=0'",
    ] {
        world([java(refused)]).is_silent(EXCEEDS);
    }
}

/// The sizes are those that OpenJDK 17 chose for the same options.
#[test]
fn percentages_follow_the_jvms_ergonomics() {
    world([java("'-XX:MaxRAMPercentage=100.0'")]).says(
        EXCEEDS,
        Error,
        "set -XX:MaxRAMPercentage=75.0",
    );
    world([java("'-XX:MaxRAMFraction=1'")]).says(EXCEEDS, Error, "reach 1Gi");
    world([java("-Xms900m")]).says(
        EXCEEDS,
        Warning,
        "-Xms900m lets the heap of container app reach 900Mi",
    );
    world([java("-Xmx256m, '-XX:MaxHeapSize=2g'")]).says(EXCEEDS, Error, "reach 2Gi");
    world([java("'-XX:MaxRAMPercentage=100'").container("resources/limits/memory", "200Mi")])
        .is_silent(EXCEEDS);
    for modest in [
        "'-XX:MaxRAMPercentage=75'",
        "'-XX:MinRAMPercentage=100'",
        "-Xmx256m, '-XX:MaxRAMPercentage=100'",
        "'-XX:MaxRAMPercentage=50', '-XX:MaxRAMFraction=1'",
        "'-XX:MaxRAM=512m', '-XX:MaxRAMPercentage=100'",
    ] {
        world([java(modest)]).is_silent(EXCEEDS);
    }
}

#[test]
fn each_source_of_options_beats_the_one_before() {
    let sources = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "command", "_JAVA_OPTIONS"];
    for pair in sources.windows(2) {
        let with = |weaker: &str, stronger: &str| {
            let given = [(pair[0], weaker), (pair[1], stronger)];
            let option = given
                .iter()
                .find(|(source, _)| *source == "command")
                .map_or("-server", |(_, option)| option);
            world([running(&format!("[java, {option}, Main]"), &given)])
        };
        with("-Xmx256m", "-Xmx2g").says(EXCEEDS, Error, "-Xmx2g");
        with("-Xmx2g", "-Xmx256m").is_silent(EXCEEDS);
    }
    world([running("[java, -jar, app.jar, -Xmx2g]", &[])]).is_silent(EXCEEDS);
    world([running("[tini, --, /usr/bin/java, -cp, lib, -Xmx2g, Main]", &[])])
        .says(EXCEEDS, Error, "-Xmx2g");
}

#[test]
fn what_only_a_launch_script_would_pass_on_is_a_warning_that_says_so() {
    for name in ["JAVA_OPTS", "JVM_OPTS", "KAFKA_HEAP_OPTS", "ES_JAVA_OPTS"] {
        world([running("[]", &[(name, "-Xmx2g")])]).says(
            EXCEEDS,
            Warning,
            &format!("launch script passes {name} on"),
        );
    }
    world([running("[run.sh, -Xmx2g]", &[])]).says(EXCEEDS, Warning, "passes its arguments on");
    world([running("[]", &[("JAVA_TOOL_OPTIONS", "-Xmx2g"), ("JAVA_OPTS", "-Xmx256m")])])
        .is_silent(EXCEEDS);
    let options = [("JAVA_OPTS", "-Xms1g -Xmx2g")];
    world([running("[sh, -c, 'java -version; exec java $JAVA_OPTS -jar app.jar']", &options)])
        .says(EXCEEDS, Error, "-Xmx2g");
    world([running("[java, -jar, app.jar]", &options)]).is_silent(EXCEEDS);
    world([running("[java, -jar, app.jar]", &options)]).says(
        UNSET,
        Note,
        "does not read JAVA_OPTS",
    );
}

#[test]
fn references_are_followed_and_what_is_out_of_view_gives_no_verdict() {
    let from_map = java("'-Xmx$(HEAP)'").container(
        "env",
        "[{name: HEAP, valueFrom: {configMapKeyRef: {name: settings, key: heap}}}]",
    );
    let found = world([from_map.clone(), settings("{heap: 2g}")])
        .map(EXCEEDS, |it| (it.severity, it.rests_on_another_object));
    assert_eq!(found, [(Error, true)]);
    let secret = "[{name: _JAVA_OPTIONS, valueFrom: {secretKeyRef: {name: jvm, key: options}}}]";
    let script = running(
        "[sh, -c, 'export JAVA_TOOL_OPTIONS=-Xmx256m; java Main']",
        &[("JAVA_TOOL_OPTIONS", "-Xmx2g")],
    );
    for unknown in
        [from_map, java("-Xmx2g").container("env", secret), java("-Xmx2g, '@options'"), script]
    {
        world([unknown.clone()]).is_silent(EXCEEDS);
        world([unknown]).is_silent(UNSET);
    }
}

#[test]
fn a_shared_config_map_does_not_make_every_container_a_jvm() {
    let sharing =
        |command| running(command, &[]).container("envFrom", "[{configMapRef: {name: settings}}]");
    let with = |workload| world([workload, settings("{JAVA_TOOL_OPTIONS: -Xmx2g}")]);
    with(sharing("[java, Main]")).says(EXCEEDS, Error, "-Xmx2g");
    with(sharing("[]")).says(EXCEEDS, Warning, "if the image runs a program that reads it");
    with(sharing("[]").pod("spec/initContainers", "[{name: setup, image: setup}]"))
        .is_silent(EXCEEDS);
    with(sharing("[]").container("resources/limits/cpu", "100m")).is_silent("startup-cpu-starved");
}

#[test]
fn nodes_command_line_beats_its_variable() {
    let large = [("NODE_OPTIONS", "--enable-source-maps --max_old_space_size=2048")];
    world([running("[]", &large)]).says(EXCEEDS, Error, "set --max-old-space-size=768");
    world([running("[node, --max-old-space-size=512, app.js]", &large)]).is_silent(EXCEEDS);
    world([running("[java, Main]", &large)]).is_silent(EXCEEDS);
    world([running("[node, -r, trace, --max-old-space-size=1024, app.js]", &[])]).says(
        EXCEEDS,
        Error,
        "reach 1Gi",
    );
    world([running("[node, app.js, --max-old-space-size=2048]", &[])]).is_silent(EXCEEDS);
}

#[test]
fn dotnet_reads_hexadecimal_and_gos_limit_is_soft() {
    let with = |name, value| world([running("[]", &[(name, value)])]);
    with("DOTNET_GCHeapHardLimit", "0x40000000").says(EXCEEDS, Error, "set it to 30000000");
    with("COMPlus_GCHeapHardLimit", "800000000").says(EXCEEDS, Error, "reach 32Gi");
    with("DOTNET_GCHeapHardLimitPercent", "4B").is_silent(EXCEEDS);
    with("DOTNET_GCHeapHardLimitPercent", "60").says(EXCEEDS, Warning, "hexadecimal for 96%");
    with("DOTNET_GCHeapHardLimitPercent", "63").says(EXCEEDS, Warning, "set it to 4B");
    for ignored in ["64", "75"] {
        with("DOTNET_GCHeapHardLimitPercent", ignored).is_silent(EXCEEDS);
    }
    with("GOMEMLIMIT", "1025MiB").says(EXCEEDS, Warning, "set GOMEMLIMIT=921MiB");
    for harmless in ["1GiB", "1073741824", "1000MiB", "off", "2Gi"] {
        with("GOMEMLIMIT", harmless).is_silent(EXCEEDS);
    }
}

#[test]
fn an_unset_heap_is_noted_only_where_nothing_else_may_size_it() {
    world([java("-server")]).says(UNSET, Note, "stops at 256Mi of its 1Gi memory limit");
    world([running("[]", &[("JAVA_OPTS", "-Dmode=prod")])]).says(
        UNSET,
        Note,
        "unless the image's launch script",
    );
    for sized in [
        java("-Xmx512m"),
        java("'-XX:MaxRAMPercentage=25'"),
        java("-server").container("resources/limits/memory", "200Mi"),
        java("-server").container("envFrom", "[{secretRef: {name: jvm}}]"),
        running("[]", &[]).container("image", "'elasticsearch:8'"),
        running("[echo, java]", &[]),
    ] {
        world([sized]).is_silent(UNSET);
    }
}
