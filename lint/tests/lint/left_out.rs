//! What a walk leaves out because nobody deploys it, and what it must still report.

use seaworthy_builders::yaml::{blocking, deployment};

use crate::project::{Project, assert_has};

const BROKEN: &str =
    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {verbose: true}\n";
const PORT_PATCH: &str = "apiVersion: apps/v1
kind: Deployment
metadata: {name: cart}
spec:
  template:
    spec:
      containers: [{name: app, ports: [{containerPort: 9443}]}]
";

fn with_image(image: &str) -> String {
    deployment("cart", 2).replace("registry.example/cart:1.4", image)
}

#[test]
fn test_data_is_left_out_with_its_charts_and_kustomizations() {
    let project = Project::of(&[
        ("app.yaml", &deployment("cart", 2)),
        ("pkg/testdata/flags.yaml", BROKEN),
        ("pkg/testdata/chart/Chart.yaml", "name: ["),
        ("pkg/testdata/overlay/kustomization.yaml", "resources: [gone.yaml]\n"),
    ]);
    let run = project.budgets("");
    assert_eq!((run.code, run.count("leftOut"), run.count("objects")), (0, 3, 1), "{run:?}");
    assert_has(&project.run("lint").stdout, "Left out: 3 files");
}

#[test]
fn test_data_is_checked_when_it_is_asked_for() {
    let project = Project::of(&[("pkg/testdata/case/pdb.yaml", &blocking("cart"))]);
    for paths in
        ["pkg/testdata", "pkg/testdata/case", "pkg/testdata/case/pdb.yaml", ". pkg/testdata"]
    {
        let run = project.budgets(paths);
        assert_eq!((run.code, run.count("leftOut")), (1, 0), "{paths}");
    }
    assert_eq!(project.budgets("pkg").code, 0);
}

#[test]
fn the_test_data_of_other_languages_and_test_runners_is_left_out() {
    for (fixture, beside) in [
        ("spec/fixtures/pdb.yaml", "README.md"),
        ("tests/data/input/pdb.yaml", "README.md"),
        ("src/__fixtures__/pdb.yaml", "README.md"),
        ("app/src/test/resources/pdb.yaml", "README.md"),
        ("tool/test_release.yaml", "tool/test_tool.py"),
        ("policy/cases/resources/pdb.yaml", "policy/cases/chainsaw-test.yaml"),
        ("policy/cases/pdb.yaml", "policy/cases/kyverno-test.yml"),
        ("e2e/scale/00-install.yaml", "e2e/scale/00-assert.yaml"),
    ] {
        let project = Project::of(&[(fixture, &blocking("cart")), (beside, "")]);
        let run = project.budgets("");
        assert!(run.code == 0 && run.count("leftOut") > 0, "{fixture}: {run:?}");
        assert_eq!(project.budgets(fixture).code, 1, "{fixture}");
    }
}

#[test]
fn what_could_be_an_environment_for_testing_is_checked() {
    for (manifest, beside) in [
        ("envs/test/pdb.yaml", "README.md"),
        ("envs/test/resources/pdb.yaml", "README.md"),
        ("namespaces/test-data/pdb.yaml", "README.md"),
        ("apps/fixtures/pdb.yaml", "README.md"),
        ("deploy/test_cart.yaml", "deploy/render.py"),
        ("tool/pdb.yaml", "tool/test_tool.py"),
        ("deploy/pdb.yaml", "chainsaw-test.yaml"),
    ] {
        let project = Project::of(&[(manifest, &blocking("cart")), (beside, "")]);
        assert_eq!(project.budgets("").code, 1, "{manifest}");
    }
}

#[test]
#[ignore = "needs kustomize"]
fn an_overlay_is_checked_although_its_test_is_kept_beside_it() {
    let project = Project::of(&[
        ("cart/chainsaw-test.yaml", ""),
        ("cart/prod/kustomization.yaml", "resources: [pdb.yaml]\n"),
        ("cart/prod/pdb.yaml", &blocking("cart")),
    ]);
    assert_eq!(project.budgets("").code, 1);
}

#[test]
fn a_chart_that_a_build_script_has_yet_to_fill_in_is_left_out_whole() {
    let project = Project::of(&[
        ("build/cart/Chart.yaml", "apiVersion: v2\nname: cart\nversion: {{ .Version }}\n"),
        ("build/cart/templates/pdb.yaml", &blocking("cart")),
    ]);
    let run = project.budgets("");
    assert_eq!((run.code, run.count("leftOut")), (0, 2), "{run:?}");
    assert_has(&run.remarks("notices"), "build/cart/Chart.yaml:3:10: left out");
}

#[test]
fn an_encrypted_file_is_unchecked_and_other_binary_data_is_an_error() {
    let project = Project::of(&[("app.yaml", &deployment("cart", 2))]);
    project.write("locked.yaml", b"\0GITCRYPT\0\x9f\x03\xfe");
    project.write("sealed.yaml", b"age-encryption.org/v1\n-> X25519 a\n--- b\n\x9f\0\xfe");
    let run = project.budgets("");
    assert_eq!((run.code, run.count("unchecked")), (0, 2), "{run:?}");
    assert_has(&run.remarks("unchecked"), "it is encrypted with git-crypt");
    assert_eq!(project.budgets("--unchecked fail").code, 2);
    assert_eq!(project.budgets("locked.yaml").code, 2);
    project.write("locked.yaml", b"\0OTHER\0\x9f\x03\xfe");
    assert_eq!(project.budgets("").code, 2);
}

#[test]
fn only_a_go_modules_vendor_folder_is_left_out() {
    let project = Project::of(&[("vendor/lib/pdb.yaml", &blocking("cart"))]);
    assert_eq!(project.budgets("").code, 1);
    project.write("go.mod", "module example.com/shop\n");
    let run = project.budgets("");
    assert_eq!((run.code, run.count("leftOut")), (0, 1));
}

#[test]
#[ignore = "needs kustomize"]
fn what_a_kustomization_refers_to_is_deployed_wherever_it_is_kept() {
    let project = Project::of(&[
        ("go.mod", "module example.com/shop\n"),
        ("deploy/kustomization.yaml", "resources: [../vendor/lib]\n"),
        ("vendor/lib/kustomization.yaml", "resources: [pdb.yaml]\n"),
        ("vendor/lib/pdb.yaml", &blocking("cart")),
        ("vendor/other/flags.yaml", BROKEN),
        ("testdata/kustomization.yaml", "resources: [../deploy, gone.yaml]\n"),
    ]);
    for paths in ["", "deploy/kustomization.yaml", "--with . vendor/lib/pdb.yaml"] {
        let run = project.budgets(paths);
        assert_eq!(
            (run.code, run.places()),
            (1, vec!["vendor/lib/pdb.yaml:6:19".to_owned()]),
            "{run:?}"
        );
    }
    assert_eq!(project.budgets("").count("leftOut"), 2);
}

#[test]
fn the_hook_leaves_out_what_a_walk_would_and_says_so() {
    let project = Project::of(&[
        ("testdata/flags.yaml", BROKEN),
        ("hack/job.yaml", &with_image("{{ .Image }}")),
        ("app/flags.yaml", BROKEN),
        ("testdata/chart/Chart.yaml", "name: ["),
    ]);
    let run =
        project.budgets("--with . testdata/flags.yaml hack/job.yaml testdata/chart/Chart.yaml");
    assert_eq!((run.code, run.count("leftOut")), (0, 3), "{run:?}");
    assert_has(&run.remarks("notices"), "testdata/flags.yaml: left out, as it is test data");
    assert_has(&run.remarks("notices"), "name it without --with");
    for arguments in ["testdata/flags.yaml", "hack/job.yaml", "--with . app/flags.yaml"] {
        assert_eq!(project.budgets(arguments).code, 2, "{arguments}");
    }
}

#[test]
#[ignore = "needs kustomize"]
fn an_unlisted_patch_is_left_out_and_an_unlisted_manifest_is_checked() {
    let project = Project::of(&[
        ("config/kustomization.yaml", "resources: [app.yaml]\n# patches: [{path: port.yaml}]\n"),
        ("config/app.yaml", &deployment("cart", 2)),
        ("config/port.yaml", PORT_PATCH),
        ("config/image.yaml", &PORT_PATCH.replace("name: app", "name: app, image: cart")),
        (
            "config/crd/ca.yaml",
            "apiVersion: apiextensions.k8s.io/v1beta1\nkind: CustomResourceDefinition\nmetadata: {name: a}\n",
        ),
        ("config/drop.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n$patch: delete\n"),
        ("config/flags_patch.yaml", "kind: ConfigMap\nmetadata: {name: a}\n"),
        ("config/dispatcher.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"),
        ("config/patches/forgotten.yaml", &blocking("forgotten")),
        ("config/no-selector.yaml", &deployment("old", 2).replace("selector:", "selecter:")),
        ("elsewhere/port.yaml", PORT_PATCH),
    ]);
    let run = project.budgets("");
    assert_eq!(run.places(), ["config/patches/forgotten.yaml:6:19"]);
    assert_eq!((run.code, run.count("leftOut"), run.count("objects")), (1, 5, 5), "{run:?}");
    assert_eq!(project.budgets("config/port.yaml").count("objects"), 1);

    project.write("config/patches/typo.yaml", "apiVersion: v1\nkind: [\n");
    assert_has(&project.budgets("").remarks("errors"), "config/patches/typo.yaml:2");
}

#[test]
fn another_tools_template_is_left_out_with_a_notice() {
    let plain = deployment("cart", 2);
    let replicas = |value: &str| plain.replace("replicas: 2", &format!("replicas: {value}"));
    for (name, text) in [
        ("go.yaml", with_image("{{ .Image }}")),
        ("sed.yaml", with_image("{{IMAGE}}:{{TAG}}")),
        ("range.yaml", format!("{{{{- range .Apps }}}}\n{plain}{{{{- end }}}}\n")),
        ("jinja.yaml", replicas("1\n{% if big %}\n  paused: true\n{% endif %}")),
        ("ansible.yaml", replicas("{{ cart_replicas | default(2) }}")),
        ("krew.yaml", replicas("{{ .N }}\n  {{ link \"a/{{ .Tag }}/b\" .Tag }}\n  paused: true")),
        ("erb.yaml", replicas("<%= count %>")),
        ("ytt.yaml", format!("#@ load(\"@ytt:data\", \"data\")\n{}", replicas("#@ data.values.n"))),
        (".helm/templates/app.yaml", with_image("{{ .Values.image }}")),
    ] {
        let run = Project::of(&[(name, &text)]).budgets("");
        assert_eq!((run.code, run.count("leftOut"), run.count("objects")), (0, 1, 0), "{run:?}");
        assert_has(&run.remarks("notices"), "left out, as it is a template for another tool");
    }
}

#[test]
fn a_manifest_with_a_quoted_placeholder_is_still_checked() {
    let text = blocking("cart").replace("name: cart", "name: \"{{ name }}\"");
    assert_eq!(Project::of(&[("pdb.yaml", &text)]).budgets("").places(), ["pdb.yaml:6:19"]);
}

#[test]
fn braces_do_not_excuse_a_broken_manifest() {
    let carrier = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  page: |\n    \
                   {{ range .Alerts }}\n    #@ load(\"a\")\n    {{ end }}\n    done\n";
    let sound = Project::of(&[("a.yaml", carrier)]).budgets("");
    assert_eq!((sound.code, sound.count("objects"), sound.count("leftOut")), (0, 1, 0));
    for text in [
        with_image("{{ .Values.image }}"),
        format!("{carrier}  summary: {{{{ $labels.instance }}}} is down\n"),
        format!("{carrier}  other: [\n"),
        format!("{carrier}  verbose: true\n"),
        format!("{}---\n{BROKEN}", with_image("{{ .Image }}")),
    ] {
        let run = Project::of(&[("a.yaml", &text)]).budgets("");
        assert_eq!((run.code, run.count("leftOut")), (2, 0), "{text}");
    }
}
