//! Why an image does not arrive.

use super::{Cause, Detail};

const IMAGE: Detail = Detail::quote("image", r#"(?i)(?:pull(?:ing)?|unpack) image \\*"([^"\\ ]+)"#);

pub(super) const CAUSES: &[Cause] = &[
    Cause {
        id: "registry-rate-limit",
        title: "the image registry is limiting pulls (429)",
        sender: "the image registry; the Kubernetes API server plays no part",
        meaning: "Anonymous pulls are counted by address, so all nodes behind one NAT gateway \
                  share one allowance. Pods wait in ImagePullBackOff until it is renewed.",
        check: &["whether the pod or its ServiceAccount has imagePullSecrets, and whether \
                  imagePullPolicy is Always"],
        fix: &[
            "authenticate with a pull secret",
            "or pull through a mirror, or copy the image to your own registry",
            "pull less: pin a tag or digest and set imagePullPolicy: IfNotPresent",
        ],
        rules: &["image-pull-rate-limited"],
        patterns: &[
            // The API server spells its own reason TooManyRequests, so case matters here.
            r#"\btoomanyrequests\b|\bTOOMANYREQUESTS(?::|\\?")"#,
            r"(?i)reached your (?:unauthenticated )?pull rate limit",
            r"(?i)(?:failed to pull|pulling image|ErrImagePull|ImagePullBackOff).*(?:too many requests|status(?: code)?:? 429\b)",
            r"(?i)/v2/\S+/(?:manifests|blobs)/.*(?:429 Too Many Requests|status(?: code)?:? 429\b)",
        ],
        details: &[IMAGE, Detail::quote("registry", r"https://([\w.:-]+)/v2/")],
        ..Cause::BLANK
    },
    Cause {
        id: "image-pull-qps",
        title: "the kubelet is limiting its own pulls (no 429)",
        sender: "the kubelet; the registry refused nothing",
        meaning: "More pulls began on one node than registryPullQPS and registryBurst allow (5 \
                  and 10 by default).",
        check: &["whether many pods start on one node at once, as after a drain"],
        fix: &["let it retry, or raise registryPullQPS and registryBurst in the kubelet's \
                configuration"],
        patterns: &[r"pull QPS exceeded"],
        details: &[IMAGE],
        ..Cause::BLANK
    },
    Cause {
        id: "image-refused",
        title: "the registry has no such image, or will not show it to this node",
        sender: "the image registry; this is not a rate limit",
        meaning: "The name or tag is wrong, or the credentials are missing or refused. Many \
                  registries give one answer for both.",
        check: &[
            "the image's spelling and tag, then that the pull secret is in the pod's own namespace",
        ],
        fix: &["correct the image, push the tag, or add imagePullSecrets"],
        patterns: &[
            r"(?i)(?:failed to pull|pulling image|ErrImagePull).*(?:: not found|code = NotFound|manifest unknown|unauthorized|403 Forbidden)",
            r"pull access denied",
        ],
        superseded_by: &["registry-"],
        details: &[IMAGE],
        ..Cause::BLANK
    },
    Cause {
        id: "image-pull-failing",
        is_symptom: true,
        title: "an image pull keeps failing",
        sender: "the kubelet, which waits up to five minutes between attempts",
        meaning: "This is the symptom. The registry's own answer, in the first \"Failed to pull \
                  image\" event, is the cause.",
        check: &["kubectl describe pod POD -n NAMESPACE, and give that event to triage"],
        fix: &[
            "for \"toomanyrequests\", the registry's rate limit: a pull secret, a mirror, fewer \
             pulls",
            "for \"not found\" or \"unauthorized\": the image's name or the credentials",
        ],
        patterns: &[
            r"\b(?:ImagePullBackOff|ErrImagePull)\b",
            r"Back-off pulling image",
            r"Failed to pull image",
        ],
        superseded_by: &["registry-", "image-"],
        details: &[IMAGE],
        ..Cause::BLANK
    },
];
