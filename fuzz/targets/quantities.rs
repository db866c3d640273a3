//! A request and a limit, one on each line: parsed, printed and judged.
#![no_main]

use seaworthy_policies::Quantity;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (request, limit) = text.split_once('\n').unwrap_or((text, text));
    if let Ok(quantity) = request.parse::<Quantity>() {
        assert_eq!(quantity.as_cpu().parse(), Ok(quantity));
        assert!(quantity.as_memory().parse::<Quantity>().is_ok());
    }
    let resources = json!({
        "requests": {"cpu": request, "memory": request},
        "limits": {"cpu": limit, "memory": limit},
    });
    let pod = json!({"containers": [{"name": "app", "image": "app:1", "resources": resources}]});
    seaworthy_fuzz::check(&[seaworthy_fuzz::with_pod(pod)]);
});
