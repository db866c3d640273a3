//! The rate limit that a controller's Kubernetes client ends up with.

use std::sync::LazyLock;

use super::image::Image;
use super::launch::{Launch, Word, flag_value};
use crate::Quantity;
use crate::config::{Controller, Parameter};
use crate::model::{Container, Of, Setting, Workload};
use crate::scope::Scope;

/// What client-go uses for a QPS and a burst of zero.
const ZERO_QPS: Quantity = Quantity::from_units(5);
const ZERO_BURST: Quantity = Quantity::from_units(10);

static KNOWN: LazyLock<Vec<Controller>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("controllers.json"))
        .expect("the table of controllers is valid")
});

/// The spellings that work for any image.
static COMMON: LazyLock<Controller> = LazyLock::new(|| {
    let parameter = |flags: &str, env: &str| {
        let [flags, env] =
            [flags, env].map(|names| names.split_whitespace().map(str::to_owned).collect());
        Parameter { flags, env, default: None }
    };
    Controller {
        qps: parameter(
            "kube-api-qps kube-client-qps k8s-client-qps client-qps qps",
            "KUBE_API_QPS KUBE_CLIENT_QPS K8S_CLIENT_QPS API_SERVER_QPS",
        ),
        burst: parameter(
            "kube-api-burst kube-client-burst k8s-client-burst client-burst burst",
            "KUBE_API_BURST KUBE_CLIENT_BURST K8S_CLIENT_BURST API_SERVER_QPS_BURST",
        ),
        workers: vec![parameter(
            "workers worker-threads threadiness concurrent concurrent-workers \
             max-concurrent-reconciles",
            "",
        )],
        ..Controller::default()
    }
});

/// One number that the process uses.
pub(crate) struct ParameterValue<'a> {
    /// The number that takes effect. A negative QPS turns the limit off.
    pub(crate) value: Quantity,
    /// The word that sets it and the offset of the number there; `None` for a default.
    pub(crate) set_by: Option<(Word<'a>, usize)>,
    pub(crate) parameter: &'a Parameter,
}

pub(crate) struct Client<'a> {
    pub(crate) container: &'a Container,
    pub(crate) controller: &'a Controller,
    pub(crate) qps: ParameterValue<'a>,
    pub(crate) burst: Setting<ParameterValue<'a>>,
    /// The largest worker count that is set above its default.
    pub(crate) raised_workers: Option<ParameterValue<'a>>,
    /// The process gets `command` and `args` as they stand, so that a flag can be appended.
    pub(crate) takes_flags: bool,
}

impl<'a> Client<'a> {
    /// `None` when nothing is known of the container's QPS.
    pub(crate) fn of(
        scope: &Scope<'a>,
        workload: Of<'a, Workload>,
        container: &'a Container,
    ) -> Option<Self> {
        let path = Image::parse(&container.image).path;
        let mut controllers = scope.context.config.controllers.iter().chain(KNOWN.iter());
        let known = controllers
            .find(|controller| controller.images.iter().any(|pattern| ends_like(path, pattern)));
        let controller = known.unwrap_or(&COMMON);
        if controller.unthrottled || (known.is_none() && !may_set_qps(container)) {
            return None;
        }
        let launch = Launch::new(scope, workload, container);
        let words = launch.commands().concat();
        if controller
            .overridden_by
            .as_ref()
            .is_some_and(|flag| flag_value(&words, |name| name == flag).is_some())
        {
            return None;
        }
        let reader = Reader { launch, words };
        let multiplier = controller.multiplier.unwrap_or(1);
        let rate = |own, common, zero| {
            reader
                .set(own, multiplier, zero)
                .or_else(reader.set(common, multiplier, zero))
                .or_else(reader.default(own))
        };
        let workers = controller
            .workers
            .iter()
            .filter_map(|parameter| reader.set(parameter, 1, Quantity::ZERO).known());
        let is_raised = |it: &ParameterValue<'_>| {
            it.value > Quantity::from_units(it.parameter.default.unwrap_or(0).into())
        };
        Some(Self {
            container,
            controller,
            qps: rate(&controller.qps, &COMMON.qps, ZERO_QPS).known()?,
            burst: rate(&controller.burst, &COMMON.burst, ZERO_BURST),
            raised_workers: workers.filter(is_raised).max_by_key(|it| it.value),
            takes_flags: reader.words.iter().any(|word| word.verbatim)
                && reader.words.iter().all(|word| word.text != "--"),
        })
    }

    pub(crate) fn is_unlimited(&self) -> bool {
        self.qps.value < Quantity::ZERO
    }
}

/// A quick test that spares most containers the work of expanding their command line.
fn may_set_qps(container: &Container) -> bool {
    container
        .command
        .iter()
        .chain(&container.args)
        .any(|word| word.contains("qps") || word.contains('$'))
        || container.env.iter().any(|variable| variable.name.ends_with("_QPS"))
        || !container.env_from.is_empty()
}

struct Reader<'s, 'a> {
    launch: Launch<'s, 'a>,
    words: Vec<Word<'a>>,
}

impl<'a> Reader<'_, 'a> {
    /// The value that a flag or a variable gives the parameter. `zero` is what a written 0 means.
    fn set(
        &self,
        parameter: &'a Parameter,
        multiplier: u32,
        zero: Quantity,
    ) -> Setting<ParameterValue<'a>> {
        let flag = flag_value(&self.words, |name| parameter.flags.iter().any(|flag| flag == name));
        let flag =
            flag.map_or(Setting::Unset, |(word, offset)| Setting::Is((word.clone(), offset)));
        let found = parameter
            .env
            .iter()
            .fold(flag, |found, name| found.or_else(self.launch.env(name).map(|word| (word, 0))));
        let Setting::Is((word, offset)) = found else {
            return if found.is_unset() { Setting::Unset } else { Setting::Unknown };
        };
        let text = word.text[offset..].trim();
        // The flag takes a plain number, although a quantity would also take a suffix.
        if !text.ends_with(|last: char| last.is_ascii_digit()) {
            return Setting::Unknown;
        }
        match text.parse::<Quantity>().ok() {
            None => Setting::Unknown,
            // A controller that multiplies the number may not pass a zero on to client-go.
            Some(Quantity::ZERO) if multiplier != 1 => Setting::Unknown,
            Some(Quantity::ZERO) => {
                Setting::Is(ParameterValue { value: zero, set_by: Some((word, offset)), parameter })
            }
            Some(value) => Setting::Is(ParameterValue {
                value: value.scaled(multiplier.into(), 1),
                set_by: Some((word, offset)),
                parameter,
            }),
        }
    }

    fn default(&self, parameter: &'a Parameter) -> Setting<ParameterValue<'a>> {
        match parameter.default {
            _ if !parameter.env.is_empty() && self.launch.has_unseen_env() => Setting::Unknown,
            Some(default) => Setting::Is(ParameterValue {
                value: Quantity::from_units(default.into()),
                set_by: None,
                parameter,
            }),
            None => Setting::Unset,
        }
    }
}

/// Whether the path's last segments match the pattern's.
fn ends_like(path: &str, pattern: &str) -> bool {
    // Every container is tested against every pattern, so a cheap test comes first.
    let is_possible = match pattern.strip_suffix('*') {
        Some(open) => open.split('*').all(|fixed| path.contains(fixed)),
        None => path.as_bytes().last() == pattern.as_bytes().last(),
    };
    let mut segments = path.rsplit('/');
    let matches = |wanted| segments.next().is_some_and(|segment| matches_segment(segment, wanted));
    is_possible && pattern.rsplit('/').all(matches)
}

fn matches_segment(segment: &str, pattern: &str) -> bool {
    let Some((head, tail)) = pattern.split_once('*') else { return segment == pattern };
    let (middle, end) = tail.rsplit_once('*').unwrap_or(("", tail));
    let inner = segment.strip_prefix(head).and_then(|rest| rest.strip_suffix(end));
    inner
        .and_then(|inner| {
            middle.split('*').try_fold(inner, |rest, part| Some(rest.split_once(part)?.1))
        })
        .is_some()
}
