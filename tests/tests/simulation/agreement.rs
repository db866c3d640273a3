use std::collections::BTreeSet;

use seaworthy_tests::control_plane::ControlPlane;
use seaworthy_tests::scenario::{Scenario, play};

/// These cover every event, with volumes, quotas and classes. Their outcomes do not depend on how the
/// scheduler breaks ties, so the simulator and the control plane give the same answer every time.
const SEEDS: [u64; 8] = [4003, 4009, 4018, 4029, 4036, 4042, 4050, 4063];

#[test]
#[ignore = "needs a control plane"]
fn the_control_plane_does_what_was_predicted_from_files_and_from_the_cluster() {
    let cluster = ControlPlane::start();
    let mut events = BTreeSet::new();
    for seed in SEEDS {
        let scenario = Scenario::generate(seed);
        let mut predictions = vec![scenario.predict().unwrap()];
        let observed = play(&cluster, &scenario, || {
            predictions.push(scenario.predict_live(&cluster).unwrap())
        });
        for predicted in predictions {
            let agrees = predicted.outcome == observed.outcome && predicted.covers(&observed);
            assert!(agrees, "seed {seed}: {predicted:?}, but {observed:?}");
        }
        events.insert(scenario.operation.arguments()[0].to_owned());
    }
    assert_eq!(events.len(), 5, "{events:?}");
}
