//! Messages from public incident reports, each with its model-labelled cause.

use crate::answer;

#[test]
#[ignore = "needs ../shared"]
fn each_message_gives_its_cause_first() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/faults/triage.csv");
    let table = std::fs::read_to_string(path).expect("the table is there");
    let rows: Vec<_> = table.lines().skip(1).filter_map(|row| row.rsplit_once(',')).collect();
    assert!(rows.len() > 30);
    for (written, cause) in rows {
        let quoted = written.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
        let message = quoted.map_or(written.to_owned(), |it| it.replace("\"\"", "\""));
        assert_eq!(answer(&message)["causes"][0]["id"], cause, "{message}");
    }
}
