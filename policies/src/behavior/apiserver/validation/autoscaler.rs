//! A HorizontalPodAutoscaler.

use super::field::Field;
use super::names::Format;
use crate::Quantity;

/// Each type of metric, with the key of its source.
const SOURCES: [(&str, &str); 5] = [
    ("ContainerResource", "containerResource"),
    ("External", "external"),
    ("Object", "object"),
    ("Pods", "pods"),
    ("Resource", "resource"),
];

pub(super) fn validate(spec: Field<'_>, api_version: &str) {
    let target = spec.get("scaleTargetRef");
    for key in ["kind", "name"] {
        target.get(key).require().matches(Format::PathSegment);
    }
    let group = target.get("apiVersion");
    if group.text_or("").is_some_and(|text| !text.contains('/'))
        && target.get("kind").text().is_some_and(|kind| kind != "ReplicationController")
    {
        group.refuse("names no API group", "write apps/v1, or the target's own").since(34);
    }
    validate_replicas(spec);
    spec.get("targetCPUUtilizationPercentage").at_least(1);
    // The sources of v2beta1 have other fields.
    if !api_version.ends_with("v2beta1") {
        for metric in spec.get("metrics").items() {
            validate_metric(metric);
        }
    }
    for key in ["scaleUp", "scaleDown"] {
        let rules = spec.get("behavior").get(key);
        rules.get("stabilizationWindowSeconds").within(0..=3600);
        rules.get("selectPolicy").one_of(&["Disabled", "Max", "Min"]);
        for policy in rules.get("policies").items() {
            policy.get("type").require().one_of(&["Percent", "Pods"]);
            policy.get("value").require().at_least(1);
            policy.get("periodSeconds").require().within(1..=1800);
        }
    }
}

fn validate_replicas(spec: Field<'_>) {
    let (least, most) = (spec.get("minReplicas"), spec.get("maxReplicas").require().at_least(1));
    let is_off_pods = |metric: Field<'_>| {
        metric.get("type").text().is_none_or(|it| it == "Object" || it == "External")
    };
    // Whoever pairs zero with such a metric has a cluster with the feature switched on.
    if least.int() == Some(0) && !spec.get("metrics").items().any(is_off_pods) {
        least.refuse(
            "is 0, which needs the feature HPAScaleToZero and an Object or External metric",
            "set it to 1",
        );
    }
    if let Some((floor, ceiling)) = least.at_least(0).int().zip(most.int())
        && ceiling < floor
    {
        most.refuse(
            format_args!("is {ceiling}, below the minReplicas of {floor}"),
            "raise it, or lower minReplicas",
        );
    }
}

fn validate_metric(metric: Field<'_>) {
    let metric_type = metric.get("type").require().one_of(&SOURCES.map(|(name, _)| name));
    let Some((name, key)) = SOURCES.into_iter().find(|(name, _)| metric_type.is(name)) else {
        return;
    };
    for (_, other) in SOURCES.into_iter().filter(|(_, other)| *other != key) {
        metric.get(other).forbid(&format!("though the type is {name}"));
    }
    let source = metric.get(key).require();
    if source.is_empty() {
        return;
    }
    if key.ends_with("esource") {
        source.get("name").require();
    } else {
        source.get("metric").get("name").require().matches(Format::PathSegment);
    }
    match key {
        "containerResource" => source.require_all(&["container"]),
        "object" => source.get("describedObject").require_all(&["kind", "name"]),
        _ => {}
    }
    validate_target(source.get("target"), key);
}

fn validate_target(target: Field<'_>, source: &str) {
    target.get("type").require().one_of(&["AverageValue", "Utilization", "Value"]);
    target.get("averageUtilization").at_least(1);
    for amount in [target.get("value"), target.get("averageValue")] {
        if amount.quantity().is_some_and(|amount| amount <= Quantity::ZERO) {
            amount.refuse("is not above zero", "use a positive amount");
        }
    }
    match source {
        "pods" => target.require_all(&["averageValue"]),
        "object" if !target.get("value").is_absent() => {}
        "object" | "external" => {
            target.exactly_one(&["value", "averageValue"]);
        }
        _ => {
            target.exactly_one(&["averageUtilization", "averageValue"]);
        }
    }
}
