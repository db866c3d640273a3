//! Which objects are judged together: namespaces, environments, `--with` and `--nodes`.

use seaworthy_builders::yaml::{blocking, budget, deployment, with_metadata};

use crate::project::{Project, assert_has, place};

#[test]
fn an_omitted_namespace_comes_from_the_flag_then_the_file_then_the_folder() {
    let neighbour =
        |namespace| with_metadata(&deployment("other", 2), &format!("namespace: {namespace}"));
    let project = Project::of(&[
        ("file/all.yaml", &[blocking("a"), neighbour("own")].join("---\n")),
        ("file/more.yaml", &neighbour("second")),
        ("file/pdb.yaml", &blocking("b")),
        ("folder/app.yaml", &neighbour("near")),
        ("folder/pdb.yaml", &blocking("c")),
    ]);
    let namespaces = |arguments| -> Vec<_> {
        project
            .budgets(arguments)
            .list("findings")
            .iter()
            .map(|found| found["object"]["namespace"].clone())
            .collect()
    };
    assert_eq!(namespaces(""), ["own", "default", "near"]);
    assert_eq!(namespaces("--namespace given"), ["given"; 3]);
}

#[test]
fn two_environments_are_never_added_together() {
    let project = Project::of(&[
        ("dev/app.yaml", &deployment("cart", 2)),
        ("dev/pdb.yaml", &budget("cart", "minAvailable: 2")),
        ("prod/app.yaml", &deployment("cart", 5)),
        ("prod/pdb.yaml", &budget("cart", "minAvailable: 2")),
    ]);
    let run = project.run("lint --format json --select pdb-blocks-eviction,pdb-overlap");
    assert_eq!(run.places(), ["dev/pdb.yaml:6:17"]);
    assert_eq!(place(&run.list("findings")[0]["related"][0]), "dev/app.yaml:6:13");
}

#[test]
fn with_shows_only_findings_that_touch_a_linted_file() {
    let project = Project::of(&[
        ("cart.yaml", &deployment("cart", 2)),
        ("pdb.yaml", &budget("cart", "minAvailable: 2")),
        ("other.yaml", &blocking("other")),
        ("broken.yaml", "apiVersion: [\n"),
    ]);
    assert_eq!(project.budgets("cart.yaml").code, 0);
    let run = project.budgets("cart.yaml --with .");
    assert_eq!((run.code, run.count("objects")), (1, 1));
    assert_eq!(run.places(), ["pdb.yaml:6:17"]);
    assert_has(&run.remarks("notices"), "broken.yaml");
}

#[test]
fn nodes_decide_whether_a_pod_fits() {
    let node = "apiVersion: v1\nkind: Node\nmetadata: {name: small}\nstatus:\n  allocatable: {cpu: '2', memory: 4Gi, pods: '110'}\n";
    let large =
        deployment("cart", 1) + "          resources: {requests: {cpu: '8', memory: 1Gi}}\n";
    let project = Project::of(&[("app/cart.yaml", &large), ("nodes.yaml", node)]);
    assert!(!project.run("lint --format json app").fires("pods-unschedulable"));
    let run = project.run("lint --format json app --nodes nodes.yaml");
    assert!(run.fires("pods-unschedulable"));
    assert_eq!(run.count("objects"), 1);

    project.write("pdb.yaml", blocking("cart"));
    assert_has(&project.budgets("app --nodes pdb.yaml").remarks("errors"), "needs Node objects");
}
