//! Memory settings that a runtime refuses, or that outgrow the request.

use seaworthy_policies::Severity::{Error, Warning};
use serde_json::Value;

use crate::support::*;

const INVALID: &str = "runtime-option-invalid";

fn with(name: &str, value: &str) -> Value {
    deployment("web", 1).container("env", &format!("[{{name: {name}, value: {value:?}}}]"))
}

/// Options that no JVM starts on, with the help for each. `real_java` tries both on real ones.
pub(crate) const REFUSED_BY_JAVA: [(&str, &str); 9] = [
    ("-Xmx1Gi", "write -Xmx1024m"),
    ("-Xmx1.5g", "write -Xmx1536m"),
    ("-Xms512MB", "write -Xms512m"),
    ("-Xmx=1g", "write -Xmx1024m"),
    ("-Xmx1Gi -Xmx1g", "write -Xmx1024m"),
    ("-Xmx1g,-Xms1g", "a space before the next option"),
    ("-Xmx512", "only 512 bytes"),
    ("-Xms2g -Xmx1g", "lower it to -Xms1024m"),
    ("-XX:MaxRAMPercentage=75%", "write -XX:MaxRAMPercentage=75.0"),
];

#[test]
fn a_size_in_another_notation_stops_each_runtime() {
    for (options, said) in REFUSED_BY_JAVA {
        latest([with("JAVA_TOOL_OPTIONS", options)]).says(INVALID, Error, said);
    }
    latest([with("JAVA_OPTS", "-Xmx1Gi")]).says(INVALID, Warning, "passes JAVA_OPTS on");
    latest([with("NODE_OPTIONS", "--max-old-space-size=2g")]).says(
        INVALID,
        Error,
        "--max-old-space-size=2048",
    );
    latest([with("GOMEMLIMIT", "1.5GiB")]).says(INVALID, Error, "write 1536MiB");
    let fixed = latest([with("GOMEMLIMIT", "900Mi")]).fixed(INVALID);
    assert_eq!(fixed, with("GOMEMLIMIT", "900MiB"));
}

#[test]
fn what_a_runtime_reads_or_a_script_fills_in_is_not_refused() {
    for (name, value) in [
        ("GOMEMLIMIT", "off"),
        ("GOMEMLIMIT", ""),
        ("GOMEMLIMIT", "943718400B"),
        ("GOMEMLIMIT", "$(LIMIT)MiB"),
        ("JAVA_TOOL_OPTIONS", "-Xms0 -Xmx1G"),
        ("JAVA_TOOL_OPTIONS", "-Xms2g -Xmx1g -Xmx2g"),
        ("JAVA_TOOL_OPTIONS", "-Xmx${HEAP}m -XmsHEAP"),
        ("NODE_OPTIONS", "--max_old_space_size=512"),
    ] {
        latest([with(name, value)]).is_silent(INVALID);
    }
    latest([with("GOMEMLIMIT", "900Mi").container("command", "[java, -jar, app.jar]")])
        .is_silent(INVALID);
}

#[test]
fn an_initial_heap_is_held_against_the_request() {
    const RULE: &str = "heap-exceeds-request";
    let sized =
        |options, resources| with("JAVA_TOOL_OPTIONS", options).container("resources", resources);
    let burstable = "{requests: {memory: 512Mi}, limits: {memory: 2Gi}}";
    latest([sized("-Xms1g", burstable)]).says(RULE, Warning, "request at least 1280Mi");
    let shares = "-XX:InitialRAMPercentage=75.0 -XX:MaxRAMPercentage=50.0";
    latest([sized(shares, burstable)]).says(RULE, Warning, "a heap of 1Gi");
    for workload in [
        sized("-Xms512m -Xmx1g", burstable),
        sized("-Xms1g", "{limits: {memory: 2Gi}}"),
        sized("-Xms1g", "{}"),
        sized("-Xms4g", burstable),
    ] {
        latest([workload]).is_silent(RULE);
    }
}
