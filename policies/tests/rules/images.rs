use seaworthy_policies::Severity::{Note, Warning};

use crate::support::*;

const LIMITED: &str = "image-pull-rate-limited";

#[test]
fn only_pulls_on_every_start_can_pass_the_limit() {
    let every_minute = |image| {
        workload("CronJob", "web").with("/spec/schedule", "'* * * * *'").container("image", image)
    };
    world([every_minute("busybox")]).says(LIMITED, Warning, "360 pulls");
    world([every_minute("busybox:1.36")]).says(LIMITED, Note, "share 100 pulls");
    let always = || {
        deployment("web", 2).container("image", "nginx:1").container("imagePullPolicy", "Always")
    };
    world([always(), hpa(2, 101)]).says(LIMITED, Warning, "101 pulls");
    world([always(), hpa(2, 100)]).says(LIMITED, Note, "Docker Hub");
}

#[test]
fn credentials_or_a_mirror_lift_the_limit() {
    let web = || deployment("web", 2).container("image", "nginx:1");
    world([
        web(),
        object("v1", "ServiceAccount", "default").with("/imagePullSecrets", "[{name: hub}]"),
    ])
    .is_silent(LIMITED);
    world([web()]).config("mirrors: [docker.io]").is_silent(LIMITED);
    world([web().container("imagePullPolicy", "Never")]).is_silent(LIMITED);
}

#[test]
fn a_digest_or_a_placeholder_does_not_float() {
    for (image, findings) in [
        ("nginx", 1),
        ("host:5000/nginx:latest", 1),
        ("nginx:latest@sha256:00", 0),
        ("nginx@sha256:00", 0),
        ("ko://example.com/app", 0),
    ] {
        assert_eq!(
            world([deployment("web", 1).container("image", image)])
                .severities("image-tag-floating")
                .len(),
            findings,
            "{image}"
        );
    }
}
