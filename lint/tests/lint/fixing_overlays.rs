//! Where a fix goes when the object was rendered.

use seaworthy_builders::yaml::{blocking, budget};

use crate::project::assert_has;
use crate::{helm, kustomize};

const FIX: &str = "--fix --unsafe-fixes";

#[test]
#[ignore = "needs kustomize"]
fn a_base_is_fixed_when_every_overlay_has_the_finding() {
    let project = kustomize::shop();
    project.write("base/pdb.yaml", blocking("cart"));
    let diff = project.run("lint --select pdb-blocks-eviction --diff --unsafe-fixes");
    assert_has(&diff.stdout, "-  maxUnavailable: 0\n+  maxUnavailable: 1\n");
    assert_eq!((diff.code, project.read("base/pdb.yaml")), (1, blocking("cart")));

    let run = project.budgets(FIX);
    assert_eq!((run.code, run.count("fixed")), (0, 1));
    assert_eq!(project.read("base/pdb.yaml"), budget("cart", "maxUnavailable: 1"));
}

#[test]
#[ignore = "needs kustomize"]
fn a_base_is_left_alone_when_only_some_overlays_have_it_or_it_was_not_named() {
    let project = kustomize::shop();
    let before = project.read("base/pdb.yaml");
    for (path, reason) in
        [(".", "other overlays use this file"), ("overlays/dev", "not among the paths given")]
    {
        let run = project.budgets(&format!("{FIX} {path}"));
        assert_has(&run.remarks("notices"), reason);
        assert_eq!((run.code, &project.read("base/pdb.yaml")), (1, &before));
    }
}

#[test]
#[ignore = "needs helm"]
fn a_template_is_left_alone_with_the_reason() {
    let run = helm::shop().budgets(&format!("{FIX} --set replicas=2"));
    assert_has(&run.remarks("notices"), "was not fixed: it comes from a Helm template");
    assert_eq!((run.code, run.count("fixed")), (1, 0));
}
