//! Comments and annotations that silence findings, and those that silence nothing.

use seaworthy_builders::yaml::{blocking, budget, with_metadata};

use crate::project::{Project, assert_has};

#[test]
fn a_finding_is_silenced_on_its_line_above_it_or_by_annotation() {
    let comment = "# seaworthy: ignore[pdb-blocks-eviction]";
    let documents = [
        budget("beside", &format!("maxUnavailable: 0 {comment}")),
        budget("above", &format!("{comment}\n  maxUnavailable: 0")),
        format!("# seaworthy: ignore[disruption]\n{}", blocking("whole")),
        with_metadata(
            &blocking("annotated"),
            "annotations: {seaworthy/ignore: pdb-blocks-eviction}",
        ),
        blocking("loud"),
    ];
    let run = Project::of(&[("all.yaml", &documents.join("---\n"))]).budgets("");
    assert_eq!(run.list("findings")[0]["object"]["name"], "loud");
    assert_eq!((run.places().len(), run.count("suppressed")), (1, 4));
    assert_eq!(run.remarks("notices"), "");
}

#[test]
fn unused_and_misspelt_suppressions_are_reported_without_failing() {
    let fine = budget(
        "cart",
        "maxUnavailable: 1 # seaworthy: ignore[pdb-blocks-eviction, pdb-overlab, pdb-invalid]",
    );
    let fine = with_metadata(&fine, "annotations: {seaworthy/ignore: pdb-blocks-eviction}");
    let run = Project::of(&[("pdb.yaml", &fine)]).budgets("");
    let notices = run.remarks("notices");
    assert_has(&notices, "pdb.yaml:4:35: unused suppression: pdb-blocks-eviction");
    assert_has(&notices, "pdb.yaml:7:21: unused suppression: pdb-blocks-eviction");
    assert_has(&notices, "did you mean pdb-overlap?");
    // pdb-invalid did not run, so nothing can be said of it.
    assert_eq!((run.code, notices.lines().count()), (0, 3));
}
