//! Uses each released item that is hidden from the docs, as another crate would.
//!
//! Hiding an item does not withdraw it. This test fails by not compiling.
#![allow(clippy::type_complexity)]

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::num::NonZeroU32;

use seaworthy_document::Node;
use seaworthy_policies::config::render::{Chart, Environment, Render};
use seaworthy_policies::config::simulate::Simulate;
use seaworthy_policies::config::webhook::{Mode, Webhook};
use seaworthy_policies::config::{Exclusion, WorkloadKind};
use seaworthy_policies::diagnose::{self, BudgetStatus, Culprit, Flow, Placement};
use seaworthy_policies::{
    Config, Context, Health, Index, Object, ObjectId, Rule, RuleSelector, Severity, dotted, inert,
    profiles, simulate,
};

const _: u32 = profiles::HEADROOM_PERCENT;
const _: fn(&str) -> String = dotted;
const _: fn(&str) -> Cow<'_, str> = inert;

const _: fn(Node<'_>) -> Health = Health::of_pod;
const _: fn(Health, Health) -> Health = |one, other| one + other;
const _: fn(&mut Index, &ObjectId, Health) = Index::set_health;
const _: fn(&Object) -> Vec<(String, &str)> = Object::ignore_annotations;
const _: fn(&Object, u32) -> Object = Object::scaled_to;

const _: fn() -> serde_json::Value = Config::json_schema;
const _: fn(Config) = |config| {
    let _: Vec<Exclusion> = config.exclude;
    let _: Vec<WorkloadKind> = config.workloads;
    let _: Render = config.render;
    let _: Simulate = config.simulate;
    let _: Webhook = config.webhook;
};

const _: fn(&Exclusion, &Rule, &Object) -> bool = Exclusion::covers;
const _: fn(&Exclusion) -> bool = Exclusion::is_by_path_alone;
const _: fn(Exclusion) -> Vec<String> = |exclusion| exclusion.paths;
const _: fn(WorkloadKind) -> [String; 2] = |workload| [workload.group, workload.kind];

const _: fn(Render) = |render| {
    let _: [bool; 4] =
        [render.allow_outside_files, render.allow_remote, render.helm, render.kustomize];
    let _: BTreeMap<String, Chart> = render.charts;
    let _: NonZeroU32 = render.timeout_seconds;
};
const _: fn(Chart) -> BTreeMap<String, Environment> = |chart| chart.environments;
const _: fn(Environment) = |environment| {
    let _: [Option<String>; 2] = [environment.namespace, environment.release];
    let _: [Vec<String>; 2] = [environment.set, environment.values];
};

const _: fn(Mode) = |(Mode::Enforce | Mode::Warn | Mode::Off)| ();
const _: fn(&Webhook, &Rule) -> Option<Mode> = Webhook::mode_of;
const _: fn(Webhook) = |webhook| {
    let _: [bool; 2] = [webhook.allow_ignore_annotation, webhook.deny_across_objects];
    let _: Vec<String> = webhook.exempt_namespaces;
    let _: Vec<RuleSelector> = webhook.mutate;
};

const _: fn(&Object, &str, &str) -> String = diagnose::container_field;
const _: fn(Context<'_>, &str, &str) -> Vec<Flow> = diagnose::flows_of;
const _: for<'a> fn(Context<'a>, &'a Object) -> &'a Object = diagnose::owner_of;
const _: fn(Context<'_>) -> Result<Placement, simulate::Error> = diagnose::placement;
const _: for<'a> fn(Context<'a>, &'a [(ObjectId, BudgetStatus)]) -> Vec<Culprit> =
    diagnose::stuck_budgets;
const _: fn(Node<'_>) -> BudgetStatus = BudgetStatus::read;
const _: fn(&'static str, &ObjectId, String) -> Culprit = Culprit::new;
const _: fn(Culprit) = |culprit| {
    let _: &'static str = culprit.cause;
    let _: [Vec<String>; 2] = [culprit.evidence, culprit.help];
    let _: [String; 2] = [culprit.message, culprit.pointer];
    let _: ObjectId = culprit.object;
    let _: Severity = culprit.severity;
};
const _: fn(Flow) = |flow| {
    let _: bool = flow.is_dangling;
    let _: [String; 2] = [flow.level, flow.schema];
    let _: u32 = flow.precedence;
    let _: Option<String> = flow.requests;
};
const _: fn(Placement) = |placement| {
    let _: Vec<Culprit> = placement.held_nodes;
    let _: BTreeMap<ObjectId, Culprit> = placement.unplaced;
};
