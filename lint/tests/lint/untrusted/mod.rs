//! `--untrusted`: a repository in `repo`, and beside it files that must never show.

mod reading;
mod rendering;
mod writing;

use std::os::unix::fs::symlink;

use seaworthy_builders::yaml::blocking;

use crate::project::{Project, Run, command_in};

const CANARY: &str = "canary-4711";
const CHART: &str = "apiVersion: v2\nname: shop\nversion: 1.0.0\n";

struct Stranger(Project);

impl Stranger {
    /// `OUTSIDE` in a text stands for the absolute path of the folder `outside`.
    fn with(files: &[(&str, &str)]) -> Self {
        let template =
            blocking("{{ .Values.name }}").replace("{app: {{ .Values.name }}}", "{a: b}");
        let project = Project::of(&[
            ("outside/pdb.yaml", &blocking(CANARY)),
            ("outside/kustomization.yaml", "resources: [pdb.yaml]"),
            ("outside/values.yaml", &format!("name: {CANARY}\n")),
            ("outside/name.txt", CANARY),
            ("outside/schema.json", &format!(r#"{{"required": ["{CANARY}"]}}"#)),
            ("outside/chart/Chart.yaml", "apiVersion: v2\nname: db\nversion: 1.0.0\n"),
            ("outside/chart/values.yaml", "{}"),
            ("outside/chart/templates/pdb.yaml", &blocking(CANARY)),
            ("repo/.git/HEAD", "ref: refs/heads/main\n"),
        ]);
        let outside = project.path("outside").canonicalize().unwrap();
        for (name, text) in files {
            project
                .write(&format!("repo/{name}"), text.replace("OUTSIDE", outside.to_str().unwrap()));
            if name.ends_with("chart/Chart.yaml") {
                project.write("repo/chart/templates/pdb.yaml", &template);
                project.write("repo/chart/values.yaml", "name: shop\n");
            }
        }
        Self(project)
    }

    /// Makes `name` in the repository a link to `target`, which starts at the folder above it.
    fn link(self, name: &str, target: &str) -> Self {
        let path = self.0.path(&format!("repo/{name}"));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        let _ = std::fs::remove_file(&path);
        symlink(self.0.path(target), path).unwrap();
        self
    }

    fn run(&self, line: &str) -> Run {
        let mut command = command_in(&self.0.path("repo"), line);
        Run::of(command.env("SEAWORTHY_CACHE_DIR", self.0.path("cache")))
    }

    /// Shows that the case is real: without the flag, the outside file is printed.
    #[track_caller]
    fn leaks(self, line: &str) -> Self {
        let screen = self.run(line).screen();
        assert!(screen.contains(CANARY), "{screen}");
        self
    }

    #[track_caller]
    fn is_refused(&self, line: &str) -> String {
        let run = self.run(&format!("{line} --untrusted"));
        let screen = run.screen();
        assert!(run.code == 2 && !screen.contains(CANARY), "{screen}");
        screen
    }

    #[track_caller]
    fn leaks_only_if_trusted(self, line: &str) -> String {
        self.leaks(line).is_refused(line)
    }
}
