//! Messages and logs, with no cluster.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::{answer, seaworthy, text, triage};

const REFUSED: &str = "Cannot evict pod as it would violate the pod's disruption budget.";
const THROTTLED: &str = "Waited for 1.2s due to client-side throttling, not priority and fairness";
const HEADERS: &str = "retry-after: 1\nx-kubernetes-pf-flowschema-uid: 0b1c6f3e-1111-4222-8333-444455556666\n\
                       x-kubernetes-pf-prioritylevel-uid: 7c2d6f3e-1111-4222-8333-444455556666\n";

/// Each cause and its count, in the order given.
fn counts(answer: &Value) -> String {
    let causes = answer["causes"].as_array().into_iter().flatten();
    causes
        .map(|cause| format!("{}={} ", cause["id"].as_str().unwrap_or_default(), cause["count"]))
        .collect()
}

#[test]
fn a_message_gets_its_sender_its_arithmetic_and_a_fix() {
    let message =
        format!("{REFUSED} The disruption budget web needs 3 healthy pods and has 1 currently");
    let output = triage(&[&message], b"");
    let printed = text(&output.stdout);
    assert_eq!(output.status.code(), Some(0));
    assert!(
        printed.starts_with("eviction-budget: a PodDisruptionBudget refused an eviction (429)\n"),
        "{printed}"
    );
    for part in [
        "eviction endpoint",
        "web needs 3 healthy and has 1: 2 short",
        "kubectl get pdb",
        "AlwaysAllow",
    ] {
        assert!(printed.contains(part), "{part} is missing from {printed}");
    }
}

#[test]
fn unknown_text_is_not_recognised_and_no_text_is_an_error() {
    let unknown = triage(&["the", "flux", "capacitor", "is", "cold"], b"");
    assert_eq!(unknown.status.code(), Some(1));
    assert!(text(&unknown.stdout).starts_with("not recognised"));
    assert_eq!(triage(&["-"], b" \n\n").status.code(), Some(2));
}

#[test]
fn a_file_name_gets_a_hint_and_an_archive_is_refused() {
    assert!(text(&triage(&["Cargo.toml"], b"").stderr).contains("seaworthy triage < Cargo.toml"));
    let archive = triage(&[], b"\x1f\x8b\x08\0\0\0\0\0\0\x03");
    assert_eq!(archive.status.code(), Some(2));
    assert!(text(&archive.stderr).contains("compressed with gzip"));
}

#[test]
fn a_log_is_grouped_with_causes_before_symptoms() {
    let round = format!(
        "evicting pod\n{REFUSED}\n{THROTTLED}\n\n{THROTTLED}\n{}",
        "CrashLoopBackOff\n".repeat(3)
    );
    let answer = answer(round.repeat(1000));
    assert_eq!(counts(&answer), "client-throttling=2000 eviction-budget=1000 crash-loop=3000 ");
    assert_eq!(answer["summary"], json!({"lines": 7000, "unrecognised": 1000}));
    assert_eq!(answer["causes"][0]["line"], 3);
}

#[test]
fn a_log_gives_the_same_answer_however_it_was_saved() {
    let log = format!("démarrage\n{REFUSED}\n\n{THROTTLED}\n");
    let utf16 = |log: &str, order: fn(u16) -> [u8; 2]| {
        log.encode_utf16().flat_map(order).collect::<Vec<u8>>()
    };
    let marked = format!("\u{feff}{}", log.replace('\n', "\r\n"));
    let expected = answer(&log);
    assert_eq!(counts(&expected), "eviction-budget=1 client-throttling=1 ");
    for (name, saved) in [
        ("BOM and CRLF", marked.clone().into_bytes()),
        ("UTF-16LE", utf16(&marked, u16::to_le_bytes)),
        ("UTF-16BE", utf16(&marked, u16::to_be_bytes)),
        ("CR", log.replace('\n', "\r").into_bytes()),
        ("no last newline", log.trim_end().into()),
        ("colours", log.replace("violate", "\x1b[1;31mviolate\x1b[0m").into_bytes()),
        ("word processor", log.replace('\'', "’").replace("pod as", "pod\u{a0}as").into_bytes()),
    ] {
        assert_eq!(answer(saved), expected, "{name}");
    }
    assert_eq!(
        answer(utf16(&log.replace('\n', "\r\n"), u16::to_le_bytes))["causes"],
        expected["causes"]
    );
}

#[test]
fn a_response_is_judged_whole_because_every_response_has_the_fairness_headers() {
    let status = format!(
        "{{\n  \"message\": \"{REFUSED}\",\n  \"reason\": \"TooManyRequests\",\n  \"code\": 429\n}}\n"
    );
    assert_eq!(counts(&answer(format!("HTTP/2 429\n{HEADERS}\n{status}"))), "eviction-budget=6 ");
    assert_eq!(counts(&answer(format!("HTTP/2 200\n{HEADERS}"))), "apf-headers=2 ");
    assert_eq!(counts(&answer("HTTP/2 429\nretry-after: 1\n")), "429-sender-unknown=1 ");
    let rejected = answer(format!("HTTP/2 429\n{HEADERS}"));
    assert_eq!(counts(&rejected), "apf-rejected=3 ");
    assert_eq!(
        rejected["causes"][0]["details"][1]["values"],
        json!(["7c2d6f3e-1111-4222-8333-444455556666"])
    );
}

#[test]
fn exit_137_is_memory_only_beside_oomkilled() {
    let state = |reason| {
        format!("Last State: Terminated\n  Reason: {reason}\n  Exit Code: 137\n  Started: 10:00\n")
    };
    let log = format!("{}{}{}", state("OOMKilled"), "Ready: False\n".repeat(4), state("Error"));
    assert_eq!(counts(&answer(log)), "oom-killed=2 exit-137=1 ");
}

#[test]
fn a_message_that_was_folded_or_wrapped_is_read_whole() {
    let folded = "conditions:\n- message: '0/3 nodes are available: 1 Insufficient\n    cpu, 2 node(s) didn''t match pod \
                  topology spread constraints\n    (missing required label).'\n  reason: Unschedulable\n";
    assert_eq!(counts(&answer(folded)), "scheduling-topology-label=1 scheduling-resources=1 ");
    assert_eq!(counts(&answer(REFUSED.replace("the pod's", "the\npod's"))), "eviction-budget=1 ");
    let unrelated = answer("Back-off pulling image \"cart\"\nlogin: unauthorized\n");
    assert_eq!(counts(&unrelated), "image-pull-failing=1 ");
}

#[test]
fn nothing_is_lost_from_a_very_long_line() {
    let padding = r#"{"kind":"Event","reason":"Pulled"},"#.repeat(2500);
    let line = format!(
        r#"[{padding}{{"kind":"Event","message":"{REFUSED}"}},{padding}{{"reason":"OOMKilled"}}]"#
    );
    let answer = answer(line);
    assert_eq!(counts(&answer), "eviction-budget=1 oom-killed=1 ");
    assert_eq!(answer["summary"], json!({"lines": 1, "unrecognised": 0}));
}

#[test]
fn only_the_first_values_of_a_detail_are_kept() {
    let log: String = (0..500)
        .map(|pod| format!("evicting pods/\"web-{pod}\" -n \"shop\": {REFUSED}\n"))
        .collect();
    let pods = &answer(log)["causes"][0]["details"][0];
    assert_eq!(
        (&pods["values"][9], &pods["values"][10], &pods["more"]),
        (&json!("shop/web-9"), &Value::Null, &json!(true))
    );
}

#[test]
fn quoted_text_cannot_act_on_the_terminal() {
    let printed =
        text(&triage(&[], b"\x1b]0;title\x07 OOMKilled\n\xff\x1b]52;c;eA==\x07\n").stdout);
    assert!(printed.contains("oom-killed") && printed.contains("\\u{1b}]0;title"), "{printed}");
    assert!(!printed.contains(['\x1b', '\x07']));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = seaworthy()
        .args(["triage", "OOMKilled"])
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert_eq!((output.status.code(), text(&output.stderr).as_str()), (Some(0), ""));
}
