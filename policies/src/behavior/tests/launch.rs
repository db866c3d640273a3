use super::{ask, container, object};
use crate::behavior::launch::{Launch, Origin};

/// Each command, with `|` between its words.
fn commands(fields: &str) -> Vec<String> {
    let settings = object("v1", "ConfigMap", "data: {SHARED: map}");
    ask(&container(fields), vec![settings], |scope, pod, container| {
        let commands = Launch::new(scope, pod, container).commands();
        let texts = commands.iter().map(|words| words.iter().map(|word| &*word.text));
        texts.map(|words| words.collect::<Vec<_>>().join("|")).collect()
    })
}

/// `V0` is `first`, and each later variable is `copies` of the one before.
fn chain(first: &str, length: usize, copies: usize) -> String {
    let later = (1..length).map(|at| {
        format!(", {{name: V{at}, value: '{}'}}", format!("$(V{})", at - 1).repeat(copies))
    });
    format!("env: [{{name: V0, value: {first}}}{}]", later.collect::<String>())
}

#[test]
fn each_origin_has_its_pointer() {
    let origins =
        [Origin::Command(0), Origin::Arg(1), Origin::Env(2), Origin::EnvRef(3), Origin::EnvFrom(4)];
    let pointers = ["/command/0", "/args/1", "/env/2/value", "/env/3/valueFrom", "/envFrom/4"];
    assert_eq!(origins.map(Origin::pointer), pointers);
}

#[test]
fn the_kubelet_expands_earlier_variables_and_unescapes_dollars() {
    let env = "env: [{name: A, value: $(B)}, {name: B, value: b}], envFrom: [{configMapRef: {name: web}}]";
    let args = "args: [$(A), $(B), $$(B), a$$b, $(SHARED), $(B]";
    assert_eq!(commands(&format!("{env}, {args}")), ["$(B)|b|$(B)|a$b|map|$(B"]);
}

#[test]
fn expansion_stops_at_sixteen_levels() {
    assert_eq!(commands(&format!("{}, args: [$(V15)]", chain("end", 20, 1))), ["end"]);
    assert_eq!(commands(&format!("{}, args: [$(V16)]", chain("end", 20, 1))), ["$(V0)"]);
}

#[test]
fn expansion_stops_at_256_kib() {
    let is_expanded = |bytes: usize| {
        let fields = format!("{}, args: [$(V0)$(V0)]", chain(&"x".repeat(bytes), 1, 1));
        !commands(&fields)[0].contains('$')
    };
    assert_eq!([127 << 10, 128 << 10].map(is_expanded), [true, false]);
}

#[test]
fn a_script_gets_its_parameters_once_and_keeps_what_is_quoted() {
    let script = |text: &str| commands(&format!("command: [sh, -c], args: ['{text}', zero, one]"));
    assert_eq!(script("run $@ $@"), ["run|one|$@"]);
    assert_eq!(script(r#"run "a;b" a\ b c|wc"#), ["run|a;b|a b|c", "wc"]);
    assert_eq!(commands("command: [sh, -config, a b]"), ["sh|-config|a b"]);
    assert_eq!(commands("command: [sh, -e, a b]"), ["sh|-e|a b"]);
}

#[test]
fn env_from_is_unseen_unless_it_is_a_config_map_in_view() {
    let is_unseen = |source: &str| {
        let settings = object("v1", "ConfigMap", "data: {}");
        ask(&container(&format!("envFrom: [{{{source}}}]")), vec![settings], |scope, pod, it| {
            Launch::new(scope, pod, it).has_unseen_env()
        })
    };
    let sources =
        ["configMapRef: {name: web}", "configMapRef: {name: other}", "secretRef: {name: web}"];
    assert_eq!(sources.map(is_unseen), [false, true, true]);
}
