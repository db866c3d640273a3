//! Where API Priority and Fairness puts a ServiceAccount's requests.

use crate::behavior::flow_control::{everything, includes_subject, rank, takes_all};
use crate::model::{CompactString, FlowRule, FlowSchema, Subject};
use crate::{Context, Kind, ObjectId, View};

/// A schema that takes some of an account's requests.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Flow {
    pub schema: String,
    pub precedence: u32,
    pub level: String,
    /// The requests that it takes, in words. `None` means all that earlier schemas leave.
    pub requests: Option<String>,
    /// Whether its priority level does not exist, in which case the server skips the schema.
    pub is_dangling: bool,
}

/// The schemas that name the account, in the server's order, up to the first that takes everything.
pub fn flows_of(context: Context<'_>, namespace: &str, name: &str) -> Vec<Flow> {
    let account = Subject::ServiceAccount { namespace: namespace.into(), name: name.into() };
    let all_requests = everything(vec![account.clone()]);
    let schemas = context.index.objects().filter_map(|object| object.downcast::<FlowSchema>());
    let mut schemas: Vec<_> = schemas
        .filter_map(|schema| Some((rank(schema.object.id().name(), &schema)?, schema)))
        .collect();
    schemas.sort_by_key(|(rank, _)| *rank);

    let mut flows = Vec::new();
    for ((precedence, name), schema) in schemas {
        let names_account = |rule: &&FlowRule| {
            rule.subjects.iter().any(|subject| includes_subject(subject, &account))
        };
        let requests: Vec<String> =
            schema.rules.iter().filter(names_account).flat_map(describe).collect();
        if requests.is_empty() {
            continue;
        }
        let level = ObjectId::new(
            schema.object.id().api_version(),
            "PriorityLevelConfiguration",
            "",
            &schema.level,
        );
        let is_dangling = context.views.of(Kind::PriorityLevelConfiguration) == View::Complete
            && context.index.get(&level).is_none();
        let takes_the_rest = takes_all(&schema, &account, &all_requests);
        flows.push(Flow {
            schema: name.to_owned(),
            precedence,
            level: schema.level.to_string(),
            requests: (!takes_the_rest).then(|| requests.join("; ")),
            is_dangling,
        });
        if takes_the_rest && !is_dangling {
            break;
        }
    }
    flows
}

fn describe(rule: &FlowRule) -> impl Iterator<Item = String> {
    let join = |items: &[CompactString], any: &str| {
        if items.iter().any(|item| item == "*") { any.to_owned() } else { items.join(", ") }
    };
    let resources = rule.resources.iter().map(move |rule| {
        let place = match (rule.cluster_scope, join(&rule.namespaces, "any namespace").as_str()) {
            (true, "any namespace") => String::new(),
            (true, "") => " at cluster scope".to_owned(),
            (true, namespaces) => format!(" at cluster scope or in {namespaces}"),
            (false, namespaces) => format!(" in {namespaces}"),
        };
        let any_resource = match join(&rule.api_groups, "*").as_str() {
            "*" => "any resource".to_owned(),
            "" => "any core resource".to_owned(),
            groups => format!("any resource of {groups}"),
        };
        format!(
            "{} on {}{place}",
            join(&rule.verbs, "any verb"),
            join(&rule.resources, &any_resource)
        )
    });
    let urls = rule.urls.iter().map(move |rule| {
        format!("{} on {}", join(&rule.verbs, "any verb"), join(&rule.urls, "any URL"))
    });
    resources.chain(urls)
}
