//! The manifests on the rules' pages, checked as the linter checks one file.

use std::sync::Arc;

use seaworthy_builders::yaml::{earlier_block, stored_block};
use seaworthy_document::yaml;
use seaworthy_policies::unstable::{RuleFilter, read_object, select_rules, set_host};
use seaworthy_policies::{Config, Context, Finding, Index, Profiles, Rule};

use crate::host::Documents;

pub(crate) struct Example<'a> {
    manifests: &'a str,
    profiles: Option<&'a str>,
    stored: Option<&'a str>,
    earlier: Option<&'a str>,
    rules: RuleFilter,
}

impl<'a> Example<'a> {
    pub(crate) fn of(manifests: &'a str) -> Self {
        Self {
            manifests,
            profiles: None,
            stored: None,
            earlier: None,
            rules: RuleFilter::default(),
        }
    }

    /// Under the page's heading "Bad" are manifests, perhaps followed by a profiles file.
    pub(crate) fn bad(rule: &Rule) -> Self {
        let section = rule.page().split("\n## ").find(|it| it.starts_with("Bad")).unwrap();
        let mut blocks =
            section.split("```yaml\n").skip(1).map(|it| it.split("```").next().unwrap());
        let manifests = blocks.next().unwrap();
        let (stored, earlier) = (stored_block(rule.page()), earlier_block(rule.page()));
        Self { profiles: blocks.next(), stored, earlier, ..Self::of(manifests) }
    }

    pub(crate) fn running(self, rules: RuleFilter) -> Self {
        Self { rules, ..self }
    }

    pub(crate) fn map<T>(&self, config: &str, take: impl Fn(&Finding<'_>) -> Option<T>) -> Vec<T> {
        let config: Config = yaml::read_typed(config.as_bytes()).unwrap();
        let profiles: Option<Profiles> =
            self.profiles.map(|text| yaml::read_typed(text.as_bytes()).unwrap());
        let mut objects = Vec::new();
        let read = |text: &str| yaml::read_documents(text.as_bytes()).unwrap();
        let stored =
            read(self.stored.unwrap_or_default()).into_iter().map(|it| it.root().to_json());
        let mut host = Documents { stored: stored.collect(), ..Documents::default() };
        for document in read(self.earlier.unwrap_or_default()) {
            let mut object = read_object(document.root(), &config, self.rules).object.unwrap();
            object.default_namespace("default");
            host.earlier.0.insert(Arc::new(object));
        }
        for (document, tag) in read(self.manifests).into_iter().zip(0..) {
            host.files.push(document.root().to_json());
            let reading = read_object(document.root(), &config, self.rules);
            assert_eq!(reading.problems, []);
            let mut object = reading.object.unwrap();
            object.default_namespace("default");
            object.set_origin("example.yaml".into(), tag);
            objects.push(Arc::new(object));
        }
        let index: Index = objects.iter().cloned().collect();
        let mut context = Context::new(&index, &config);
        context.profiles = profiles.as_ref();
        set_host(&mut context, &host);
        select_rules(&mut context, self.rules);
        objects.iter().flat_map(|object| context.check(object)).filter_map(|it| take(&it)).collect()
    }
}
