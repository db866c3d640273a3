//! Short ways to write objects and to ask what the rules say of them.

use std::sync::Arc;

use seaworthy_document::{Document, yaml};
use seaworthy_policies::{Config, Context, Finding, Index, Object, Profiles, Severity, Views};
use serde_json::{Value, json};

/// YAML, usually in flow style.
pub(crate) fn parse(text: &str) -> Value {
    yaml::read_documents(format!("value: {text}").as_bytes()).unwrap()[0].root().to_json()["value"]
        .take()
}

pub(crate) trait With {
    /// Sets the field at a JSON Pointer, creating its parents.
    fn with(self, pointer: &str, value: &str) -> Value;

    fn pod(self, field: &str, value: &str) -> Value;

    fn container(self, field: &str, value: &str) -> Value;
}

impl With for Value {
    fn with(mut self, pointer: &str, value: &str) -> Value {
        let place =
            pointer.split('/').skip(1).fold(&mut self, |parent, key| match key.parse::<usize>() {
                Ok(index) => &mut parent[index],
                Err(_) => &mut parent[key],
            });
        *place = parse(value);
        self
    }

    fn pod(self, field: &str, value: &str) -> Value {
        let template = ["/spec/jobTemplate/spec/template", "/spec/template", ""]
            .into_iter()
            .find(|at| self.pointer(at).is_some())
            .unwrap();
        self.with(&format!("{template}/{field}"), value)
    }

    fn container(self, field: &str, value: &str) -> Value {
        self.pod(&format!("spec/containers/0/{field}"), value)
    }
}

pub(crate) fn object(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}})
}

fn template(name: &str) -> String {
    format!(
        "{{metadata: {{labels: {{app: {name}}}}}, spec: {{containers: [{{name: app, image: 'example.com/{name}:1'}}]}}}}"
    )
}

pub(crate) fn workload(kind: &str, name: &str) -> Value {
    match kind {
        "Pod" => object("v1", kind, name)
            .with("/metadata/labels/app", name)
            .with("/spec", &parse(&template(name))["spec"].to_string()),
        "Job" => object("batch/v1", kind, name).with("/spec/template", &template(name)),
        "CronJob" => {
            object("batch/v1", kind, name).with("/spec/jobTemplate/spec/template", &template(name))
        }
        _ => object("apps/v1", kind, name)
            .with("/spec/selector/matchLabels/app", name)
            .with("/spec/template", &template(name)),
    }
}

pub(crate) fn deployment(name: &str, replicas: u32) -> Value {
    workload("Deployment", name).with("/spec/replicas", &replicas.to_string())
}

/// Selects `app: web`.
pub(crate) fn budget(spec: &str) -> Value {
    object("policy/v1", "PodDisruptionBudget", "web")
        .with("/spec", &format!("{{selector: {{matchLabels: {{app: web}}}}, {spec}}}"))
}

/// Targets the Deployment `web`.
pub(crate) fn hpa(min: u32, max: u32) -> Value {
    let spec = format!(
        "{{scaleTargetRef: {{kind: Deployment, name: web}}, minReplicas: {min}, maxReplicas: {max}}}"
    );
    object("autoscaling/v2", "HorizontalPodAutoscaler", "web").with("/spec", &spec)
}

pub(crate) fn node(name: &str, zone: &str) -> Value {
    object("v1", "Node", name)
        .with(
            "/metadata/labels",
            &format!("{{kubernetes.io/hostname: {name}, topology.kubernetes.io/zone: {zone}}}"),
        )
        .with("/status/allocatable", "{cpu: 4, memory: 16Gi}")
}

pub(crate) fn read(value: &Value, config: &Config) -> Object {
    let reading = Object::read(Document::from_json(value).root(), config);
    assert_eq!(reading.problems, []);
    let mut object = reading.object.unwrap();
    object.default_namespace("default");
    object
}

/// Objects in files, under settings.
#[derive(Default)]
pub(crate) struct World {
    files: Vec<(String, Value)>,
    config: Config,
    profiles: Profiles,
    views: Option<Views>,
}

pub(crate) fn world(objects: impl IntoIterator<Item = Value>) -> World {
    World::default().file("app.yaml", objects)
}

impl World {
    pub(crate) fn file(mut self, path: &str, objects: impl IntoIterator<Item = Value>) -> Self {
        self.files.extend(objects.into_iter().map(|object| (path.to_owned(), object)));
        self
    }

    pub(crate) fn config(self, text: &str) -> Self {
        Self { config: yaml::read_typed(text.as_bytes()).unwrap(), ..self }
    }

    pub(crate) fn profiles(self, text: &str) -> Self {
        Self { profiles: yaml::read_typed(text.as_bytes()).unwrap(), ..self }
    }

    pub(crate) fn views(self, views: Views) -> Self {
        Self { views: Some(views), ..self }
    }

    pub(crate) fn map<T>(&self, rule: &str, take: impl Fn(&Finding<'_>) -> T) -> Vec<T> {
        let objects = (0..).zip(&self.files).map(|(tag, (path, value))| {
            let mut object = read(value, &self.config);
            object.set_origin(path.as_str().into(), tag);
            Arc::new(object)
        });
        let objects: Vec<_> = objects.collect();
        let index: Index = objects.iter().cloned().collect();
        let mut context = Context::new(&index, &self.config);
        context.profiles = Some(&self.profiles);
        context.views = self.views.unwrap_or(context.views);
        seaworthy_policies::Rule::named(rule).unwrap();
        objects
            .iter()
            .flat_map(|object| context.check(object))
            .filter(|finding| finding.rule.id() == rule)
            .map(|finding| take(&finding))
            .collect()
    }

    pub(crate) fn severities(&self, rule: &str) -> Vec<Severity> {
        self.map(rule, |finding| finding.severity)
    }

    #[track_caller]
    pub(crate) fn is_silent(&self, rule: &str) {
        assert_eq!(self.map(rule, |finding| finding.message.clone()), [""; 0]);
    }

    /// There is one finding, and its message or help has this text.
    #[track_caller]
    pub(crate) fn says(&self, rule: &str, severity: Severity, text: &str) {
        let found = self.map(rule, |finding| {
            (finding.severity, format!("{}. {}", finding.message, finding.help))
        });
        assert!(
            matches!(&found[..], [(level, said)] if *level == severity && said.contains(text)),
            "{found:#?}"
        );
    }

    /// The object once the first finding's fix is applied, which must end that finding.
    #[track_caller]
    pub(crate) fn fixed(mut self, rule: &str) -> Value {
        let (tag, identity, fix) = self
            .map(rule, |finding| {
                (finding.object.tag() as usize, finding.fingerprint(), finding.fix.clone())
            })
            .remove(0);
        json_patch::patch(&mut self.files[tag].1, &fix.unwrap().patch).unwrap();
        assert!(!self.map(rule, |finding| finding.fingerprint()).contains(&identity));
        self.files.remove(tag).1
    }

    #[track_caller]
    pub(crate) fn has_no_fix(&self, rule: &str) {
        assert_eq!(self.map(rule, |finding| finding.fix.clone()), [None]);
    }
}
