use seaworthy_document::yaml;
use seaworthy_policies::Profiles;
use seaworthy_policies::Severity::{Error, Note, Warning};
use serde_json::{Value, json};

use crate::support::*;

const BELOW: &str = "limit-below-startup-peak";
const STARVED: &str = "startup-cpu-starved";
const KILLS: &str = "liveness-kills-startup";
const SIZED: &str = "requests-sized-for-startup";
const STALLS: &str = "startup-stalls-rollout";
const FLAPS: &str = "hpa-startup-flapping";

const START: &str = "{cpu: 2, memory: 900Mi, readySeconds: 45}";
const HEALTH: &str = "{httpGet: {path: /health, port: 80}}";

fn limited(limits: &str) -> Value {
    deployment("web", 2).container("resources/limits", limits)
}

fn declaring(startup: &str, mut workload: Value) -> Value {
    workload["metadata"]["annotations"]["seaworthy/startup"] =
        json!({"app": parse(startup)}).to_string().into();
    workload
}

fn entry(container: &str, figures: &str) -> String {
    format!(
        "{{namespace: default, kind: Deployment, name: web, container: {container}, {figures}}}"
    )
}

fn profiled(figures: &str, workload: Value) -> World {
    world([workload]).profiles(&format!("version: 1\nworkloads: [{}]", entry("app", figures)))
}

#[test]
fn a_memory_limit_is_an_error_under_the_peak_and_a_warning_within_a_tenth() {
    let with = |limit| world([declaring(START, limited(&format!("{{memory: {limit}}}")))]);
    with("899Mi").says(
        BELOW,
        Error,
        "needs 900Mi to start, so its 899Mi memory limit gets it OOMKilled",
    );
    with("900Mi").says(BELOW, Warning, "too little room");
    with("990Mi").says(BELOW, Warning, "raise the limit to 1080Mi");
    for enough in ["991Mi", "0", "'${LIMIT}'"] {
        with(enough).is_silent(BELOW);
    }
    let fixed = with("512Mi").config("version: 1\noptions: {headroomPercent: 0}").fixed(BELOW);
    assert_eq!(fixed["spec"], limited("{memory: 999Mi}")["spec"]);
}

#[test]
fn a_cpu_limit_stretches_the_burst_and_not_the_rest_of_the_start() {
    let with = |startup, limit| world([declaring(startup, limited(&format!("{{cpu: {limit}}}")))]);
    with(START, "500m").says(BELOW, Warning, "stretches its 45s start to about 180s");
    with("{cpu: 2, burstSeconds: 10, readySeconds: 45}", "500m").says(
        BELOW,
        Warning,
        "to about 75s",
    );
    with("{cpu: 2, burstSeconds: 10}", "1").says(
        BELOW,
        Warning,
        "1-core CPU limit stretches its 10s burst to about 20s",
    );
    with(START, "2").is_silent(BELOW);
    assert_eq!(with(START, "1").fixed(BELOW)["spec"], limited("{cpu: 2400m}")["spec"]);
}

#[test]
fn in_place_resize_is_advised_only_where_it_exists() {
    let advises = |version| {
        let world = world([declaring(START, limited("{cpu: 1}"))])
            .config(&format!("version: 1\nkubeVersion: '{version}'"));
        world.map(BELOW, |finding| finding.help.contains("in place"))
    };
    assert_eq!([advises("1.32"), advises("1.33")], [[false], [true]]);
}

#[test]
fn a_limit_equal_to_a_lower_bound_is_too_low() {
    let bounds = "startup: {cpu: 497m, memory: 512Mi, atLeast: [cpu, memory]}";
    profiled(bounds, limited("{cpu: 500m}")).says(BELOW, Warning, "uses at least 497m CPU");
    profiled(bounds, limited("{memory: 512Mi}")).says(
        BELOW,
        Error,
        "raise the limit to 615Mi and measure again",
    );
    profiled(bounds, limited("{cpu: 1, memory: 1Gi}")).is_silent(BELOW);
}

#[test]
fn a_limit_that_the_container_has_lived_under_is_no_error() {
    let figures = "startup: {memory: 477Mi}, measured: {limits: {memory: 477Mi}, oomKills: 0}";
    profiled(figures, limited("{memory: 500M}")).says(BELOW, Warning, "too little room");
    profiled(figures, limited("{memory: 400M}")).says(BELOW, Error, "OOMKilled");
}

#[test]
fn a_profile_of_another_image_applies_and_says_so_and_the_annotation_beats_it() {
    let on =
        |image| format!("startup: {{memory: 2Gi}}, measured: {{image: '{image}', starts: 12}}");
    let web = limited("{memory: 1Gi}");
    profiled(&on("registry.example/web:1.4"), web.clone()).says(
        BELOW,
        Error,
        "(measured over 12 starts)",
    );
    profiled(&on("registry.example/web:0"), web.clone()).says(
        BELOW,
        Error,
        "on another image, registry.example/web:0",
    );
    profiled(&on("registry.example/web:1.4"), declaring(START, web.clone())).is_silent(BELOW);
    profiled(&on("registry.example/web:1.4"), web.with("/metadata/namespace", "other"))
        .is_silent(BELOW);
}

#[test]
fn limits_from_a_limit_range_or_the_pod_count() {
    let range = object("v1", "LimitRange", "all")
        .with("/spec/limits", "[{type: Container, default: {memory: 512Mi}}]");
    for resources in ["null", "{requests: {cpu: 1}}", "{limits: {cpu: 4}}"] {
        let world = world([
            declaring(START, deployment("web", 1).container("resources", resources)),
            range.clone(),
        ]);
        assert_eq!(world.map(BELOW, |finding| finding.rests_on_another_object), [true]);
        let fixed = world.fixed(BELOW);
        assert_eq!(
            fixed.pointer("/spec/template/spec/containers/0/resources/limits/memory").unwrap(),
            "1080Mi"
        );
    }
    world([declaring(START, deployment("web", 1).pod("spec/resources/limits/memory", "512Mi"))])
        .has_no_fix(BELOW);
}

#[test]
fn only_a_clear_and_unmeasured_jvm_is_starved() {
    let jvm =
        |limit| limited(&format!("{{cpu: {limit}}}")).container("command", "[java, -jar, app.jar]");
    world([jvm("250m")]).says(STARVED, Warning, "60s or more (an estimate)");
    world([limited("{cpu: 250m}").container("image", "'docker.io/library/tomcat:10'")])
        .says(STARVED, Warning, "JVM");
    let job = workload("Job", "web")
        .container("command", "[java, Main]")
        .container("resources/limits/cpu", "100m");
    let shell = limited("{cpu: 100m}")
        .container("image", "kafka")
        .container("command", "[sleep, infinity]");
    let exporter = limited("{cpu: 100m}")
        .container("image", "kafka-exporter")
        .container("args", "[--language, java]");
    for other in [jvm("500m"), declaring("{cpu: 200m}", jvm("250m")), job, shell, exporter] {
        world([other]).is_silent(STARVED);
    }
}

#[test]
fn a_start_is_an_error_past_the_probes_last_chance_and_a_warning_within_it() {
    let web = || deployment("web", 1).container("livenessProbe", HEALTH);
    let taking = |seconds| world([declaring(&format!("{{readySeconds: {seconds}}}"), web())]);
    taking(20).is_silent(KILLS);
    taking(21).says(KILLS, Warning, "after 20 to 31s");
    taking(31).says(KILLS, Warning, "some starts are killed");
    taking(32).says(KILLS, Error, "restarted for ever");
    let patient = web().container("livenessProbe/initialDelaySeconds", "60");
    world([declaring(START, patient.clone())]).is_silent(KILLS);
    world([declaring(START, patient.container("resources/limits/cpu", "500m"))]).says(
        KILLS,
        Error,
        "180s to start under its 500m",
    );
    world([declaring(START, web().container("livenessProbe/periodSeconds", "'${PERIOD}'"))])
        .is_silent(KILLS);
}

#[test]
fn the_fix_gives_a_startup_probe_twice_the_start() {
    let patient = parse(HEALTH).with("/failureThreshold", "10");
    for probe in ["livenessProbe", "startupProbe"] {
        let fixed =
            world([declaring(START, deployment("web", 1).container(probe, HEALTH))]).fixed(KILLS);
        assert_eq!(fixed["spec"]["template"]["spec"]["containers"][0]["startupProbe"], patient);
    }
}

#[test]
fn a_guess_about_what_answers_the_probe_is_no_error() {
    let web = deployment("web", 1).container("livenessProbe", HEALTH);
    world([declaring(START, web.clone().container("readinessProbe", HEALTH))])
        .says(KILLS, Error, "for ever");
    let other_check =
        web.clone().container("readinessProbe", "{httpGet: {path: /ready, port: 80}}");
    world([declaring(START, other_check)]).says(KILLS, Warning, "unless this probe passes before");
    let jvm = web.container("command", "[java, Main]");
    world([jvm.clone().container("resources/limits/cpu", "200m")]).says(
        KILLS,
        Warning,
        "an estimate",
    );
    world([jvm]).is_silent(KILLS);
}

#[test]
fn a_quick_container_is_not_blamed_for_its_pods_slow_start() {
    let probed = |name| {
        format!(
            "{{name: {name}, image: {name}, livenessProbe: {HEALTH}, readinessProbe: {HEALTH}}}"
        )
    };
    let web = deployment("web", 1)
        .pod("spec/containers", &format!("[{}, {}]", probed("app"), probed("proxy")));
    let app = entry("app", "startup: {cpu: 2, burstSeconds: 40, readySeconds: 45}");
    let proxy = entry("proxy", "startup: {cpu: 100m, burstSeconds: 5, readySeconds: 45}");
    let world = world([web]).profiles(&format!("version: 1\nworkloads: [{proxy}, {app}]"));
    world.says(KILLS, Warning, "kills container app");
}

#[test]
fn a_start_that_was_throttled_is_not_held_against_a_higher_limit() {
    let figures =
        "startup: {cpu: 500m, readySeconds: 100, atLeast: [cpu]}, measured: {limits: {cpu: 500m}}";
    let under = |limits| profiled(figures, limited(limits).container("livenessProbe", HEALTH));
    under("{cpu: 500m}").says(KILLS, Error, "about 100s");
    under("{cpu: 4}").is_silent(KILLS);
    under("{}").is_silent(KILLS);
}

#[test]
fn a_limit_above_the_peak_shortens_no_start_that_was_not_throttled() {
    let probed = || limited("{cpu: 4}").container("livenessProbe", HEALTH);
    for figures in [
        "startup: {cpu: 500m, readySeconds: 100}, measured: {limits: {cpu: 500m}}",
        "startup: {cpu: 500m, readySeconds: 100, atLeast: [cpu]}, measured: {limits: {cpu: 4}}",
    ] {
        profiled(figures, probed()).says(KILLS, Error, "about 100s");
    }
}

#[test]
fn a_finding_counts_the_starts_behind_it_if_there_were_any() {
    let with = |starts: u32| {
        let figures = format!("startup: {{memory: 900Mi}}, measured: {{starts: {starts}}}");
        profiled(&figures, limited("{memory: 512Mi}"))
    };
    with(3).says(BELOW, Error, "(measured over 3 starts)");
    with(0).says(BELOW, Error, "(measured)");
}

#[test]
fn idle_cores_are_summed_over_replicas() {
    let requesting = |cpu, steady| {
        profiled(steady, deployment("web", 40).container("resources/requests/cpu", cpu))
    };
    requesting("2", "steady: {cpu: 200m}").says(
        SIZED,
        Note,
        "leaves 72 cores over 40 replicas idle",
    );
    requesting("799m", "steady: {cpu: 200m}").is_silent(SIZED);
    requesting("100m", "steady: {cpu: 1m}").is_silent(SIZED);
    profiled("steady: {cpu: 200m}", limited("{cpu: 1}")).says(
        SIZED,
        Note,
        "1.6 cores over 2 replicas",
    );
}

#[test]
fn a_rollout_stalls_when_the_stretched_start_passes_its_deadline() {
    let under = |limit| declaring(START, limited(&format!("{{cpu: {limit}}}")));
    world([under("100m")]).says(
        STALLS,
        Warning,
        "about 900s to be Ready under its 100m CPU limit, past progressDeadlineSeconds of 600",
    );
    world([under("150m")]).is_silent(STALLS);
    world([under("2").with("/spec/progressDeadlineSeconds", "44")]).says(
        STALLS,
        Warning,
        "set progressDeadlineSeconds: 90",
    );
    world([under("100m").with("/kind", "StatefulSet")]).is_silent(STALLS);
}

#[test]
fn an_autoscaler_flaps_only_on_a_burst_that_it_can_see() {
    let web = |request| {
        deployment("web", 2)
            .container("resources/requests/cpu", request)
            .container("readinessProbe", HEALTH)
    };
    let late = |request| declaring("{cpu: 2, burstSeconds: 90, readySeconds: 30}", web(request));
    world([late("500m"), hpa(2, 9)]).says(
        FLAPS,
        Warning,
        "uses 2 CPU for about 60s after it is Ready, against a target of 400m",
    );
    world([declaring(START, web("500m").container("readinessProbe", "null")), hpa(2, 9)]).says(
        FLAPS,
        Warning,
        "about 45s",
    );
    for calm in [
        [declaring(START, web("500m")), hpa(2, 9)],
        [late("2300m"), hpa(2, 9)],
        [late("500m"), hpa(2, 2)],
        [late("500m").with("/spec/replicas", "0"), hpa(2, 9)],
        [late("500m"), hpa(2, 9).with("/spec/behavior/scaleUp/stabilizationWindowSeconds", "120")],
    ] {
        world(calm).is_silent(FLAPS);
    }
}

#[test]
fn a_predicted_crash_loop_is_evidence_for_the_budget_unless_it_is_ignored() {
    const STUCK: &str = "pdb-unhealthy-pods-stuck";
    let doomed = declaring(START, limited("{memory: 512Mi}"));
    world([budget("maxUnavailable: 1"), doomed.clone()]).says(
        STUCK,
        Warning,
        "memory limit is under its startup peak",
    );
    let mut ignored = doomed;
    ignored["metadata"]["annotations"]["seaworthy/ignore"] = BELOW.into();
    assert_eq!(world([budget("maxUnavailable: 1"), ignored]).severities(STUCK), [Note]);
}

#[test]
fn an_empty_or_ambiguous_profiles_file_is_refused() {
    let refusal =
        |text: &str| yaml::read_typed::<Profiles>(text.as_bytes()).unwrap_err().to_string();
    assert!(refusal("").contains("version"), "{}", refusal(""));
    let twice = format!("version: 1\nworkloads: [{0}, {0}]", entry("app", "steady: {}"));
    assert!(refusal(&twice).contains("container app of Deployment default/web is listed twice"));
}
