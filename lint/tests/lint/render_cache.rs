//! The render cache. A script in front of each real renderer counts its runs.
#![cfg(unix)]

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::time::SystemTime;

use seaworthy_builders::yaml::{blocking, budget};

use crate::helm::shop;
use crate::project::{Project, Run};

struct Counted {
    project: Project,
    /// Holds the scripts, their log and the cache.
    outside: Project,
}

impl Counted {
    fn new(project: Project) -> Self {
        let outside = Project::of(&[("version", "1")]);
        for name in ["helm", "kustomize"] {
            let (real, here) = (which::which(name).unwrap(), outside.path(""));
            let script = format!(
                "#!/bin/sh\n[ \"$1\" = version ] && exec /bin/cat '{here}/version'\n\
                 echo >> '{here}/log'\nexec '{real}' \"$@\"\n",
                here = here.display(),
                real = real.display(),
            );
            outside.write(name, script);
            fs::set_permissions(outside.path(name), PermissionsExt::from_mode(0o755)).unwrap();
        }
        Self { project, outside }
    }

    fn run(&self, arguments: &str) -> Run {
        let line = format!("lint --format json --select pdb-blocks-eviction {arguments}");
        let mut command = self.project.command(&line);
        command.env("PATH", self.outside.path(""));
        Run::of(command.env("SEAWORTHY_CACHE_DIR", self.outside.path("cache")))
    }

    /// The exit code, and how many times a renderer ran.
    fn lint(&self, arguments: &str) -> (i32, usize) {
        self.outside.write("log", "");
        (self.run(arguments).code, self.outside.read("log").len())
    }

    fn entries(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.outside.path("cache/renders")).unwrap();
        entries.map(|entry| entry.unwrap().path()).collect()
    }
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_chart_is_rendered_again_only_when_its_content_arguments_or_helm_change() {
    let shop = Counted::new(shop());
    assert_eq!([shop.lint(""), shop.lint(""), shop.lint("--no-cache")], [(0, 1), (0, 0), (0, 1)]);
    assert_eq!([shop.lint("--set replicas=2"), shop.lint("--kube-version 1.30")], [(1, 1), (0, 1)]);
    shop.project.write("chart/values.yaml", "replicas: 2\n");
    assert_eq!([shop.lint(""), shop.lint("")], [(1, 1), (1, 0)]);
    shop.outside.write("version", "2");
    assert_eq!(shop.lint(""), (1, 1));

    shop.project.write("chart/templates/new.yaml", "{{ fail \"no\" }}");
    assert_eq!([shop.lint(""), shop.lint("")], [(2, 1), (2, 0)]);
    assert_eq!(shop.run("").stdout, shop.run("--no-cache").stdout);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn an_overlay_is_built_again_when_a_file_or_a_link_changes() {
    let shop = Counted::new(Project::of(&[
        ("app/kustomization.yaml", "resources: [../current]\n"),
        ("one/kustomization.yaml", "resources: [pdb.yaml]\n"),
        ("one/pdb.yaml", &budget("cart", "maxUnavailable: 1")),
        ("two/kustomization.yaml", "resources: [pdb.yaml]\n"),
        ("two/pdb.yaml", &blocking("cart")),
    ]));
    let link = shop.project.path("current");
    symlink("one", &link).unwrap();
    assert_eq!([shop.lint("app"), shop.lint("app")], [(0, 1), (0, 0)]);
    fs::remove_file(&link).unwrap();
    symlink("two", &link).unwrap();
    assert_eq!(shop.lint("app"), (1, 1));
    assert_eq!(shop.run("app").places(), ["two/pdb.yaml:6:19"]);
    shop.project.write("two/pdb.yaml", budget("cart", "maxUnavailable: 2"));
    assert_eq!(shop.lint("app"), (0, 1));
}

#[test]
#[ignore = "needs helm and kustomize"]
fn an_input_that_only_the_build_reveals_is_never_stale() {
    let transformer =
        "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: patch}";
    let shop = Counted::new(Project::of(&[
        ("kustomization.yaml", "resources: [pdb.yaml]\ntransformers: [plugins]\n"),
        ("pdb.yaml", &blocking("cart")),
        ("plugins/kustomization.yaml", "resources: [transformer.yaml]\n"),
        ("plugins/transformer.yaml", transformer),
    ]));
    for (most, code) in [(1, 0), (0, 1)] {
        shop.project.write("patch", budget("cart", &format!("maxUnavailable: {most}")));
        assert_eq!(shop.lint("").0, code);
    }
    // Older versions of Kustomize take the value of a bare key from the environment.
    shop.project.write("kustomization.yaml", "configMapGenerator: [{name: a, envs: [env]}]\n");
    shop.project.write("env", "HOME\n");
    let lint = || shop.lint("kustomization.yaml");
    assert_eq!([lint(), lint()], [(0, 1), (0, 1)]);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_damaged_or_unusable_cache_changes_no_result() {
    let shop = Counted::new(shop());
    shop.outside.write("cache", "a file where the folder should be");
    assert_eq!(shop.lint("--set replicas=2"), (1, 1));
    fs::remove_file(shop.outside.path("cache")).unwrap();
    assert_eq!(shop.lint("--set replicas=2"), (1, 1));

    let entry = shop.entries().pop().unwrap();
    let mut flipped = fs::read(&entry).unwrap();
    let count = memchr::memmem::find(&flipped, b"replicas: 2").unwrap() + "replicas: ".len();
    flipped[count] = b'3';
    for damaged in [&flipped[..], &flipped[..40], &[]] {
        fs::write(&entry, damaged).unwrap();
        assert_eq!(shop.lint("--set replicas=2"), (1, 1));
    }
    assert_eq!(shop.lint("--set replicas=2"), (1, 0));
}

#[test]
#[ignore = "needs helm and kustomize"]
fn parallel_runs_share_a_private_cache_that_drops_what_was_used_least_recently() {
    let shop = Counted::new(shop());
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(shop.run("").code, 0));
        }
    });
    let [used] = shop.entries().try_into().unwrap();
    for path in [used.as_path(), used.parent().unwrap()] {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0);
    }

    let age = |file: File, seconds| {
        file.set_modified(SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(seconds))
            .unwrap();
    };
    let (unused, draft) =
        (used.with_file_name("0".repeat(64)), used.with_file_name("draft-killed"));
    let large = File::create(&unused).unwrap();
    large.set_len(600 << 20).unwrap();
    age(large, 2);
    age(File::create(&draft).unwrap(), 2);
    age(File::open(&used).unwrap(), 1);
    assert_eq!([shop.lint(""), shop.lint("--set replicas=4")], [(0, 0), (0, 1)]);
    assert_eq!([&used, &unused, &draft].map(|path| path.exists()), [true, false, false]);
}
