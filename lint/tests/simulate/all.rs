//! `simulate all`.

use serde_json::json;

use crate::{SHOP, simulate};

const ADMIN: &str = include_str!("admin.yaml");

#[test]
fn the_manual_shows_the_table() {
    let ran = simulate("all -f . --zones 2 --nodes-per-zone 3", &[("admin.yaml", ADMIN)]);
    assert_eq!((ran.code, ran.stderr.as_str()), (Some(1), ""));
    let (shown, _) = ran.stdout.split_once("\nAssumptions").unwrap();
    assert!(include_str!("../../../docs/simulate.md").contains(shown), "{shown}");
}

#[test]
fn json_gives_each_workload_its_events_and_its_cause_by_line() {
    let report =
        simulate("all -f admin.yaml --zones 2 --format json", &[("admin.yaml", ADMIN)]).json();
    assert_eq!((&report["event"], &report["outcome"]), (&json!("all"), &json!("completes")));
    let admin = &report["workloads"][0];
    assert_eq!((&admin["object"]["name"], &admin["replicas"]), (&json!("admin"), &json!(1)));
    let events = admin["events"].as_array().unwrap();
    let lowest: Vec<_> =
        events.iter().map(|it| format!("{} {}", it["event"], it["lowestReady"])).collect();
    let expected = "zone-loss 0, zone-loss 0, drain 0, drain 0, rollout 1, upgrade 0";
    assert_eq!(lowest.join(", ").replace('"', ""), expected);
    assert_eq!(
        (&admin["cause"]["file"], &admin["cause"]["line"]),
        (&json!("admin.yaml"), &json!(6))
    );
    assert_eq!((&admin["changes"][0]["line"], &admin["unmended"]), (&json!(6), &json!(0)));
}

#[test]
fn names_stay_text_in_the_table() {
    let odd = SHOP.replace("name: cart", r#"name: "cart\e[2J""#);
    let ran = simulate("all -f odd.yaml --zones 2", &[("odd.yaml", &odd)]);
    assert!(ran.stdout.contains(r"cart\u{1b}[2J") && !ran.stdout.contains('\x1b'));
}
