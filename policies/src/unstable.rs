//! Plumbing that Seaworthy's own linter and webhook share.
//!
//! **Unstable.** Nothing here is part of the public API, and any release may change or remove it.

use std::collections::BTreeMap;

pub use crate::admission::{
    as_revision_of, container_names, exempts_user, is_opted_into, is_scaled_to_zero, revived,
    spec_text,
};
pub use crate::behavior::apiserver::cel::has_value as cel_has_value;
pub use crate::behavior::apiserver::cel::regex::from_go as pattern_from_go;
pub use crate::behavior::apiserver::stored::admitted_form;
pub use crate::config::environment::{EnvironmentSettings, UncheckedPolicy};
pub use crate::diagnose::volumes::{VolumeHold, volume_hold};
pub use crate::diagnose::webhooks::unreachable_webhooks;
pub use crate::engine::namespaces::{
    infer_namespaces, mark_namespace_assumed, may_infer_namespace, set_inferred_namespace,
};
pub use crate::engine::read::{read_object, read_stored};
pub use crate::host::{Earlier, Host};
pub use crate::index::{Unread, UnreadDocument};
pub use crate::memo::Memo;
pub use crate::model::pod_labels::{REVISION_HASH, ROLLOUT_HASH, TEMPLATE_HASH};
pub use crate::model::{ARGO_CD_HOOK, HELM_HOOK, SharedParts};
pub use crate::model::{KINDS, KindInfo, TemplateOwner, api_group, kind_info, template_owner};
pub use crate::profiles::unmatched::unmatched_profiles;
pub use crate::profiles::write::write_profiles;
pub use crate::rule::RuleFilter;
pub use crate::simulate::all::{AllReport, EventReport, Line, Row, simulate_all};
pub use crate::simulate::field_ref::FieldRef;
pub use crate::simulate::report::{
    EventResult, WorkloadReport, advice, change_fields, detail_fields, workload_reports,
};
pub use crate::simulate::request::{add_node_label, add_node_taint};
pub use crate::stop::Stop;
use crate::{Config, Context, Kind, Rule};

/// Makes the context's checks and reviews end early when `stop` is due. Afterwards,
/// [`Stop::has_cut_short`] tells whether findings may be missing.
pub fn stop_on<'a>(context: &mut Context<'a>, stop: &'a Stop) {
    context.stop = Some(stop);
}

/// Lets the context's checks share their costly lookups, so that checking every object of a crowded
/// namespace takes linear time. The findings are the same.
pub fn share_lookups<'a>(context: &mut Context<'a>, memo: &'a Memo) {
    context.memo = Some(memo);
}

/// Lets the rules that need whole documents run.
pub fn set_host<'a>(context: &mut Context<'a>, host: &'a dyn Host) {
    context.host = Some(host);
}

/// Keeps rules from reporting the absence of what this input may hold.
pub fn add_unread(index: &mut crate::Index, unread: Unread) {
    index.add_unread(unread);
}

/// Makes the context run only these rules. Their findings are the same as with every rule running.
pub fn select_rules(context: &mut Context<'_>, rules: RuleFilter) {
    context.rules = rules;
}

pub fn unchecked_policy(config: &Config) -> Option<UncheckedPolicy> {
    config.unchecked
}

/// The lowest severity that fails a run, if any does.
pub fn fail_on(config: &Config) -> Option<crate::Severity> {
    config.fail_on.severity()
}

pub fn baseline_path(config: &Config) -> Option<&str> {
    config.baseline.as_deref()
}

/// The config's `with`.
pub fn lookup_paths(config: &Config) -> &[String] {
    &config.with
}

pub fn environments(config: &Config) -> &BTreeMap<String, EnvironmentSettings> {
    &config.environments
}

/// The settings that an environment's objects are judged under.
pub fn config_for(config: &Config, environment: &EnvironmentSettings) -> Config {
    config.with_rules_of(environment, Rule::all())
}

/// The rules and families that an entry of `exclude` names.
pub fn excluded_rules(exclusion: &crate::config::Exclusion) -> &[crate::RuleSelector] {
    &exclusion.rules
}

/// Whether objects of this kind have a pod template that the rules check.
pub fn is_workload(kind: Kind) -> bool {
    kind.is_workload()
}

/// Says that all of the context's objects reach one cluster, so that their folders do not matter.
pub fn apply_together(context: &mut Context<'_>) {
    context.is_one_cluster = true;
}

/// Whether the findings of this rule set may be more than notes.
pub fn opts_into(config: &Config, ruleset: u32) -> bool {
    config.opts_into(ruleset)
}

/// For a finding of a rule set that the config has not opted into, which is a note and fails
/// nothing: the severity that it would have otherwise.
pub fn severity_once_opted_in(finding: &crate::Finding<'_>) -> Option<crate::Severity> {
    finding.once_opted_in
}

/// The JSON Pointer of `rest` under a workload's pod spec.
pub fn pod_field(workload: &crate::Object, rest: &'static str) -> String {
    crate::diagnose::pod_field(workload, rest)
}

/// The number of the newest rule set.
pub fn newest_ruleset() -> u32 {
    crate::rules::ruleset::NEWEST_RULESET
}

/// Replaces the config's `ruleset`.
pub fn set_ruleset(config: &mut Config, ruleset: u32) {
    config.ruleset = Some(ruleset);
}

/// An image without its registry, its folders and its version.
pub fn image_name(image: &str) -> &str {
    crate::behavior::image::Image::parse(image).name()
}
