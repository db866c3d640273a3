use super::{ask, container, quantity, workload};
use crate::behavior::startup::ergonomics::JvmHeap;
use crate::behavior::startup::heap::{Caveat, Runtime};
use crate::behavior::startup::jvm::{Jvm, estimated_start_seconds};
use crate::behavior::startup::probe::KillWindow;
use crate::behavior::startup::process::Process;

#[test]
fn a_failing_probe_kills_within_a_range_of_ages() {
    let ages = |timeout: u32| {
        let timing = format!("initialDelaySeconds: 7, periodSeconds: 5, timeoutSeconds: {timeout}");
        let pod = container(&format!("livenessProbe: {{{timing}, failureThreshold: 4}}"));
        let window = KillWindow::of(&workload(&pod).spec.pod.containers[0]).unwrap();
        (window.earliest, window.latest)
    };
    assert_eq!([2, 9].map(ages), [(22, 29), (22, 48)]);
}

#[test]
fn an_unmeasured_jvm_needs_fifteen_cpu_seconds() {
    assert_eq!(["100m", "2"].map(|limit| estimated_start_seconds(quantity(limit))), [150, 7]);
}

#[test]
fn a_jvm_is_known_by_its_command_options_variables_or_image() {
    let evidence = |fields: &str| {
        ask(&container(fields), Vec::new(), |scope, pod, container| {
            Jvm::of(&Process::of(scope, pod, container))
                .evidence
                .map(|evidence| evidence.pointer.to_string())
        })
    };
    for (fields, pointer) in [
        ("command: [env, A=b, -i, /bin/java]", Some("/command/3")),
        ("command: [tini, --, gosu, app, java]", Some("/command/4")),
        ("args: [--verbose, java]", None),
        ("args: [start, -jar]", Some("/args/1")),
        ("args: [-J-Xms1g]", Some("/args/0")),
        ("env: [{name: JAVA_OPTS, value: -Da=b}]", Some("/env/0/value")),
        ("env: [{name: JAVA_OPTS, value: ''}]", None),
        ("image: 'example.com/tomcat:10@sha256:00'", Some("/image")),
        ("image: tomcat, command: [sleep]", None),
    ] {
        assert_eq!(evidence(fields).as_deref(), pointer, "{fields}");
    }
}

#[test]
fn a_jvms_default_heap_is_known_only_when_nothing_unseen_can_size_it() {
    let default = |fields: &str, limit: &str| {
        ask(&container(fields), Vec::new(), |scope, pod, container| {
            match Jvm::of(&Process::of(scope, pod, container)).heap(quantity(limit)) {
                JvmHeap::Default(size) => Some(size),
                _ => None,
            }
        })
    };
    assert_eq!(default("command: [java], image: tomcat", "1Gi"), Some(quantity("256Mi")));
    assert_eq!(default("command: [java]", "200Mi"), Some(quantity("100Mi")));
    assert_eq!(default("command: [java]", "300Mi"), Some(quantity("130862280")));
    assert_eq!(default("args: [java], image: tomcat", "1Gi"), Some(quantity("256Mi")));
    for unseen in ["-XX:Flags=f", "-XX:VMOptionsFile=f", "-Xms1m"] {
        assert_eq!(default(&format!("command: [java, '{unseen}']"), "1Gi"), None, "{unseen}");
    }
}

#[test]
fn each_runtime_reads_its_own_units() {
    let heap = |name: &str, value: &str| {
        let pod = container(&format!("env: [{{name: {name}, value: '{value}'}}]"));
        ask(&pod, Vec::new(), |scope, pod, container| {
            let heap = Process::of(scope, pod, container).heap(quantity("1Gi"));
            heap.map(|heap| (heap.runtime, heap.size))
        })
    };
    assert_eq!(heap("GOMEMLIMIT", "2048B"), Some((Runtime::Go, quantity("2Ki"))));
    assert_eq!(heap("GOMEMLIMIT", "2G"), None);
    assert_eq!(heap("DOTNET_GCHeapHardLimit", "0X400"), Some((Runtime::DotNet, quantity("1Ki"))));
    assert_eq!(heap("DOTNET_GCHeapHardLimit", "0"), None);
    let sized = "--max-old-space-size=64 --max-http-header-size=9";
    assert_eq!(heap("NODE_OPTIONS", sized), Some((Runtime::Node, quantity("64Mi"))));
    assert_eq!(heap("NODE_OPTIONS", "--max-old-space-size=64 $MORE"), None);
}

#[test]
fn a_heap_flag_is_in_doubt_unless_node_itself_gets_it() {
    let caveat = |program: &str| {
        let pod = container(&format!("command: [{program}, --max-old-space-size=64]"));
        ask(&pod, Vec::new(), |scope, pod, it| {
            Process::of(scope, pod, it).heap(quantity("1Gi")).unwrap().caveat
        })
    };
    assert_eq!(
        ["node", "start.sh"].map(caveat),
        [None, Some(Caveat::PassedOn("its arguments".into()))]
    );
}

#[test]
fn of_two_options_that_give_one_size_the_maximum_is_named() {
    let setting = |options: &str| {
        ask(&container(&format!("command: [java, {options}]")), Vec::new(), |scope, pod, it| {
            Process::of(scope, pod, it).heap(quantity("1Gi")).unwrap().setting
        })
    };
    let all = "-XX:MaxRAMPercentage=100";
    assert_eq!(setting(&format!("-Xms1g, '{all}'")), all);
    // Half of this is exactly the default heap, at which the JVM stops counting memory as small.
    assert_eq!(setting(&format!("'-XX:MaxRAM=261724560', '{all}'")), all);
}
