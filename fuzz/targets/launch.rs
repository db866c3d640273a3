//! Client flags and heap options: the text as arguments, as a shell script and as variables.
#![no_main]

use serde_json::{Value, json};

const VARIABLES: [&str; 5] = ["JAVA_TOOL_OPTIONS", "JAVA_OPTS", "NODE_OPTIONS", "GOMEMLIMIT", "A"];

libfuzzer_sys::fuzz_target!(|text: &str| {
    let words = Value::from_iter(text.split(' '));
    let env = VARIABLES.map(|name| json!({"name": name, "value": text}));
    let containers = [
        json!({"command": words}),
        json!({"command": ["java"], "args": words}),
        json!({"command": ["sh", "-c", text], "env": [{"name": "A", "value": "5"}]}),
        json!({"args": ["$(A)"], "env": env}),
    ];
    for mut container in containers {
        container["name"] = "app".into();
        container["image"] = "app:1".into();
        container["resources"] = json!({"limits": {"cpu": 1, "memory": "1Gi"}});
        let pod = json!({"containers": [container]});
        seaworthy_fuzz::check(&[seaworthy_fuzz::with_pod(pod)]);
    }
});
