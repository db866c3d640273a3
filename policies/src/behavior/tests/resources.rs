use super::{ask, container, object, pod, quantity, workload};
use crate::behavior::resources::{Defaults, Qos};
use crate::model::{CPU, MEMORY, Setting};

const BOTH: &str = "{cpu: 1, memory: 1Gi}";

#[test]
fn qos_is_guaranteed_only_when_both_requests_equal_their_limits() {
    let whole_pod = |resources: &str| {
        let app = "{name: app, resources: {requests: {cpu: 100m}}}";
        pod(&format!("resources: {resources}, containers: [{app}]"))
    };
    let resources = |resources: &str| container(&format!("resources: {resources}"));
    for (pod, qos) in [
        (resources("{}"), Qos::BestEffort),
        (resources("{requests: {cpu: 0}, limits: {memory: 0}}"), Qos::BestEffort),
        (resources(&format!("{{requests: {BOTH}}}")), Qos::Burstable),
        (resources("{requests: {cpu: 0}, limits: {cpu: 1}}"), Qos::Burstable),
        (resources("{limits: {cpu: 1}}"), Qos::Burstable),
        (resources(&format!("{{requests: {{cpu: 500m}}, limits: {BOTH}}}")), Qos::Burstable),
        (resources(&format!("{{limits: {BOTH}}}")), Qos::Guaranteed),
        (whole_pod(&format!("{{requests: {BOTH}, limits: {BOTH}}}")), Qos::Guaranteed),
        (whole_pod(&format!("{{requests: {BOTH}}}")), Qos::Burstable),
        (
            pod(&format!("resources: {{limits: {BOTH}}}, containers: [{{name: app}}]")),
            Qos::Guaranteed,
        ),
    ] {
        let pod = &workload(&pod).spec.pod;
        assert_eq!(Defaults::default().qos(pod), qos, "{pod:?}");
    }
    assert_eq!(Qos::BestEffort.to_string(), "BestEffort");
}

#[test]
fn a_pod_reserves_its_peak_and_its_overhead() {
    let cpu = |name: &str, amount: &str| {
        format!("name: {name}, resources: {{requests: {{cpu: {amount}}}}}")
    };
    let reserved = |spec: &str| Defaults::default().pod_request(&workload(&pod(spec)).pod, CPU);
    let app = format!("containers: [{{{}}}]", cpu("app", "1"));
    let sidecar = format!("{{{}, restartPolicy: Always}}", cpu("proxy", "500m"));
    let init = format!("{{{}}}", cpu("setup", "2"));
    for (spec, expected) in [
        (format!("{app}, overhead: {{cpu: 250m}}"), "1250m"),
        (format!("{app}, initContainers: [{sidecar}]"), "1500m"),
        (format!("{app}, initContainers: [{init}, {sidecar}]"), "2"),
        (format!("{app}, initContainers: [{sidecar}, {init}]"), "2500m"),
        (format!("{app}, resources: {{requests: {{cpu: 3}}}}"), "3"),
        (format!("{app}, resources: {{limits: {{cpu: 3}}}}"), "1"),
        ("containers: [{name: app}], resources: {limits: {cpu: 3}}".to_owned(), "3"),
    ] {
        assert_eq!(reserved(&spec), Some(quantity(expected)), "{spec}");
    }
}

#[test]
fn a_request_of_nothing_is_not_listed() {
    let pod = container("resources: {requests: {cpu: 0, memory: 1Gi}}");
    let requests = Defaults::default().pod_requests(&workload(&pod).pod);
    assert_eq!(requests.names().collect::<Vec<_>>(), [MEMORY]);
}

#[test]
fn a_limit_range_names_the_item_that_sets_a_limit() {
    let items = "[{type: Container, max: {memory: 2Gi}}, {type: Container, min: {cpu: 50m}}]";
    let range = object("v1", "LimitRange", &format!("spec: {{limits: {items}}}"));
    ask(&container(""), vec![range], |scope, _, container| {
        let defaults = Defaults::of(scope, "default");
        let source =
            |resource| defaults.limit_source(resource).map(|(_, pointer)| pointer.to_string());
        assert_eq!([MEMORY, CPU].map(source), [Some("/spec/limits/0".to_owned()), None]);
        assert_eq!(defaults.limit(container, MEMORY), Setting::Is(quantity("2Gi")));
        assert_eq!(defaults.request(container, CPU), Setting::Is(quantity("50m")));
    });
}
