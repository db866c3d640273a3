//! Pointing at a client's settings, and changing them.

use crate::behavior::api_client::{Client, ParameterValue};
use crate::rules::prelude::*;
use crate::{Finding, Severity};

/// A client that a rule has something to say of.
pub(super) struct Verdict<'a> {
    pub(super) client: Client<'a>,
    pub(super) severity: Severity,
    /// The rule set that first judged it as harshly.
    ruleset: u32,
}

/// The clients to which `judge` gives a severity. `workload` is the scope's subject.
pub(super) fn verdicts<'a>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
    judge: impl Fn(&Client<'_>) -> Option<Severity>,
) -> impl Iterator<Item = Verdict<'a>> {
    let containers = || workload.spec.pod.long_running();
    let has_client = *scope
        .has_api_client
        .get_or_init(|| containers().any(|it| Client::of(scope, workload, it).is_some()));
    containers().take_while(move |_| has_client).filter_map(move |container| {
        let client = Client::of(scope, workload, container)?;
        let severity = judge(&client)?;
        let earlier = client.in_ruleset_1(scope, workload).and_then(|client| judge(&client));
        let ruleset = if earlier < Some(severity) { 2 } else { 1 };
        Some(Verdict { client, severity, ruleset })
    })
}

impl<'a> Verdict<'a> {
    /// Raises the finding, and names its container and any ConfigMap that its numbers came from.
    pub(super) fn raise<'f>(
        &self,
        out: &'f mut Findings<'a>,
        pointer: PointerBuf,
        message: String,
    ) -> &'f mut Finding<'a> {
        let (client, finding) = (&self.client, out.raise(self.severity, pointer, message));
        let burst = if let Setting::Is(burst) = &client.burst { Some(burst) } else { None };
        let settings = [Some(&client.qps), burst, client.raised_workers.as_ref()];
        if let Some(map) =
            settings.into_iter().find_map(|setting| setting?.set_by.as_ref()?.0.config_map)
        {
            finding.because(map, "/data", "set here");
        }
        finding.part(client.container.name.as_str()).since_ruleset(self.ruleset)
    }
}

/// `5` or `0.5`, with ` by default` where nothing sets it.
pub(super) fn describe(setting: &ParameterValue<'_>) -> String {
    let is_zero = |text: &str| text.parse() == Ok(Quantity::ZERO);
    let origin = match &setting.set_by {
        None => " by default",
        Some((word, offset)) if is_zero(&word.text[*offset..]) => " (which is what 0 means)",
        Some(_) => "",
    };
    format!("{}{origin}", setting.value.as_decimal())
}

/// What the user would set it with, such as `--kube-api-qps`.
pub(super) fn name(setting: &ParameterValue<'_>, fallback: &str) -> String {
    if setting.is_in_config_dir
        && let Some(key) = setting.parameter.flags.first()
    {
        return format!("{key} in its ConfigMap");
    }
    let written =
        setting.set_by.as_ref().and_then(|(word, offset)| word.text[..*offset].strip_suffix('='));
    let only = |names: &[String]| if let [name] = names { Some(name.clone()) } else { None };
    let known = || {
        only(&setting.parameter.flags)
            .map(|flag| format!("--{flag}"))
            .or_else(|| only(&setting.parameter.env))
    };
    written.map(str::to_owned).or_else(known).unwrap_or_else(|| fallback.to_owned())
}

/// The field that holds the setting. For a default, that is the container's image.
pub(super) fn setting_pointer(
    workload: &Workload,
    client: &Client<'_>,
    setting: &ParameterValue<'_>,
) -> PointerBuf {
    let field = setting
        .set_by
        .as_ref()
        .map_or_else(|| pointer!["image"], |(word, _)| word.origin.pointer());
    workload.container_pointer(client.container, &field)
}

/// The edit that puts `value` in effect; `None` where that would mean rewriting a script or
/// guessing a flag.
pub(super) fn set_to(
    workload: &Workload,
    client: &Client<'_>,
    setting: &ParameterValue<'_>,
    value: i128,
) -> Option<Edit> {
    let multiplier = i128::from(client.controller.multiplier.unwrap_or(1).max(1));
    let number = (value + multiplier - 1) / multiplier;
    match &setting.set_by {
        Some((word, offset)) => word.verbatim.then(|| {
            Edit::replace(
                setting_pointer(workload, client, setting),
                format!("{}{number}", &word.text[..*offset]),
            )
        }),
        None if !client.takes_flags => None,
        None => {
            let list = if client.container.args.is_empty() { "/command/-" } else { "/args/-" };
            let flag = setting.parameter.flags.first()?;
            Some(Edit::add(
                workload.container_pointer(client.container, list),
                format!("--{flag}={number}"),
            ))
        }
    }
}

/// The edits that raise the QPS to `qps` and the burst to twice that; none unless both can be made.
pub(super) fn raise_rate(workload: &Workload, client: &Client<'_>, qps: i128) -> Vec<Edit> {
    // More workers use more CPU and memory, and call more on whatever they manage.
    if client.controller.quirks.rate_sets_workers {
        return Vec::new();
    }
    let burst = match &client.burst {
        Setting::Is(burst) if burst.value.units() < 2 * qps => {
            Some(set_to(workload, client, burst, 2 * qps))
        }
        _ => None,
    };
    [set_to(workload, client, &client.qps, qps)]
        .into_iter()
        .chain(burst)
        .collect::<Option<_>>()
        .unwrap_or_default()
}

/// The QPS that fixes aim for.
pub(super) fn suggested_qps(scope: &Scope<'_>) -> i128 {
    scope.context.config.options.min_client_qps.max(50).into()
}
