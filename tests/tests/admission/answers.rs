//! The answers that a real server gave, as they are kept beside the repository.

mod corpus {
    use seaworthy_tests::shared_dir;

    use crate::linter::report;

    #[test]
    #[ignore = "needs ../shared"]
    fn every_recorded_answer_is_ours_too() {
        let folder = shared_dir().join("control-plane/answers");
        let mut rows = 0;
        for row in csv::Reader::from_path(folder.join("expected.csv")).unwrap().records() {
            let row = row.unwrap();
            let report = report(&folder, ["--select=admission", &row[0]]);
            let findings = report["findings"].as_array().unwrap();
            let rules: Vec<_> = findings.iter().map(|it| it["rule"].as_str().unwrap()).collect();
            let expected: &[&str] = match &row[2] {
                _ if &row[1] == "accepted" => &[],
                said if said.contains("ValidatingAdmissionPolicy") => &["policy-violated"],
                said if said.contains("unknown field") => &["field-unknown"],
                _ => &["field-invalid"],
            };
            assert!(rules.iter().all(|rule| expected.contains(rule)), "{}: {report:#}", &row[0]);
            assert_eq!(rules.is_empty(), expected.is_empty(), "{}", &row[0]);
            assert!(findings.iter().all(|finding| finding["severity"] == "error"), "{}", &row[0]);
            assert_eq!(report["summary"]["unchecked"], 0, "{}", &row[0]);
            if let Some((_, words)) = row[2].split_once("denied request: ") {
                assert!(findings[0]["message"].as_str().unwrap().contains(words), "{report:#}");
            }
            rows += 1;
        }
        assert!(rows > 70);
    }
}
