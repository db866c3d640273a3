use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use seaworthy_policies::simulate::Event;

use crate::support::*;

fn any_workload(name: &'static str) -> impl Strategy<Value = String> {
    let kinds = select(vec!["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"]);
    let rules = select(vec![
        String::new(),
        apart(name),
        spread(name, HOST, ""),
        spread("web", ZONE, "minDomains: 3"),
    ]);
    let budgets = select(vec!["", "minAvailable: 2", "minAvailable: 100%", "maxUnavailable: 1"]);
    (kinds, 0..5_u32, select(vec!["0", "700m", "3"]), rules, budgets).prop_map(
        move |(kind, replicas, cpu, rule, limit)| {
            let workload = workload(
                kind,
                name,
                &format!("replicas: {replicas}"),
                &format!("{}, {rule}", requests(cpu, "1Gi")),
            );
            if limit.is_empty() {
                workload
            } else {
                format!("{workload}\n---\n{}", budget(name, limit))
            }
        },
    )
}

fn any_event() -> impl Strategy<Value = Event> {
    let upgrades = [0, 1].map(|surge| Event::Upgrade { surge });
    let others =
        [Event::Apply, Event::ScaleDown, Event::Drain("a1".into()), Event::ZoneLoss("a".into())];
    select([upgrades.as_slice(), &others].concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_event_ends_repeatably_with_no_node_overfull(web in any_workload("web"), db in any_workload("db"), event in any_event()) {
        let cluster = Cluster::of(&["a1", "a2", "b1"]).with(web).with(db);
        let report = cluster.play(event.clone());
        prop_assert!(report.after.nodes.iter().all(|node| (0.0..=1.0).contains(&node.cpu)));
        prop_assert_eq!(report.pending, report.after.pending.len());
        prop_assert!(report.outcome.passes() || report.steps.iter().any(|step| step.stuck));
        prop_assert_eq!(format!("{report:?}"), format!("{:?}", cluster.play(event)));
    }
}
