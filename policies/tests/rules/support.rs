//! Short ways to ask what the rules say of some objects.

use std::sync::Arc;

pub(crate) use seaworthy_builders::{With, deployment, node, object, parse, workload};
use seaworthy_document::{Document, yaml};
use seaworthy_policies::unstable::set_host;
use seaworthy_policies::{Config, Context, Finding, Index, Object, Profiles, Severity, Views};
use serde_json::Value;

use crate::host::Documents;

/// A budget for the pods of `web`, which is the workload of most tests here.
pub(crate) fn budget(fields: &str) -> Value {
    seaworthy_builders::budget("web", fields)
}

/// An autoscaler for the Deployment `web`.
pub(crate) fn hpa(min: u32, max: u32) -> Value {
    seaworthy_builders::hpa("web", min, max)
}

pub(crate) fn read(value: &Value, config: &Config) -> Object {
    let reading = Object::read(Document::from_json(value).root(), config);
    assert_eq!(reading.problems, []);
    let mut object = reading.object.unwrap();
    object.default_namespace("default");
    object
}

/// The objects to check, each with the name of its file, and the settings to check them under.
#[derive(Default)]
pub(crate) struct World {
    files: Vec<(String, Value)>,
    config: Config,
    profiles: Profiles,
    views: Option<Views>,
    stored: Vec<Value>,
}

pub(crate) fn world(objects: impl IntoIterator<Item = Value>) -> World {
    World::default().file("app.yaml", objects)
}

/// The objects under a config that has opted into rule set 2.
pub(crate) fn latest(objects: impl IntoIterator<Item = Value>) -> World {
    world(objects).config("ruleset: 2")
}

/// A Service for the pods of `web`. `fields` are further fields of its spec.
pub(crate) fn web_service(fields: &str) -> Value {
    object("v1", "Service", "web").with("/spec", &format!("{{selector: {{app: web}}, {fields}}}"))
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

    /// What the cluster holds under the files.
    pub(crate) fn stored(self, objects: impl IntoIterator<Item = Value>) -> Self {
        Self { stored: objects.into_iter().collect(), ..self }
    }

    pub(crate) fn map<T>(&self, rule: &str, take: impl Fn(&Finding<'_>) -> T) -> Vec<T> {
        self.map_under(&self.host(), rule, take)
    }

    /// Each check that could not be made, as its pointer and the reason.
    pub(crate) fn unchecked(&self, rule: &str) -> Vec<String> {
        let host = self.host();
        self.map_under(&host, rule, |_| ());
        host.unchecked.into_inner().unwrap()
    }

    fn host(&self) -> Documents {
        let files = self.files.iter().map(|(_, value)| value.clone()).collect();
        Documents { files, stored: self.stored.clone(), ..Documents::default() }
    }

    fn map_under<T>(
        &self,
        host: &Documents,
        rule: &str,
        take: impl Fn(&Finding<'_>) -> T,
    ) -> Vec<T> {
        let objects = (0..).zip(&self.files).map(|(tag, (path, value))| {
            let mut object = read(value, &self.config);
            object.set_origin(path.as_str().into(), tag);
            Arc::new(object)
        });
        let objects: Vec<_> = objects.collect();
        let index: Index = objects.iter().cloned().collect();
        let mut context = Context::new(&index, &self.config);
        set_host(&mut context, host);
        context.profiles = Some(&self.profiles);
        context.views = self.views.unwrap_or(context.views);
        // A misspelt id would otherwise pass for a silent rule.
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

    /// Asserts that the rule has exactly one finding, and that its message or help holds this text.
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

    /// Applies the fix of the first finding, asserts that the finding is gone, and gives the object.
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
