//! The rate limit that a controller's Kubernetes client ends up with.

mod reader;
mod table;

use self::reader::Reader;
use self::table::{COMMON, PROGRAMS, RULESET_1};
use super::image::Image;
use super::launch::{Launch, Word};
use crate::config::{Controller, Parameter};
use crate::model::{Container, Of, Setting, Workload};
use crate::scope::Scope;
use crate::{Kind, Quantity};

/// One number that the process uses.
pub(crate) struct ParameterValue<'a> {
    /// The number that takes effect. A negative QPS turns the limit off.
    pub(crate) value: Quantity,
    /// The word that sets it and the offset of the number there; `None` for a default.
    pub(crate) set_by: Option<(Word<'a>, usize)>,
    /// It is a key of the ConfigMap that the controller reads as its config folder.
    pub(crate) is_in_config_dir: bool,
    pub(crate) parameter: &'a Parameter,
}

pub(crate) struct Client<'a> {
    pub(crate) container: &'a Container,
    pub(crate) controller: &'a Controller,
    pub(crate) qps: ParameterValue<'a>,
    pub(crate) burst: Setting<ParameterValue<'a>>,
    /// The largest worker count that is set above its default.
    pub(crate) raised_workers: Option<ParameterValue<'a>>,
    /// The program has the controller's flags, and gets `command` and `args` as they stand, so a
    /// flag can be appended.
    pub(crate) takes_flags: bool,
}

impl<'a> Client<'a> {
    /// `None` when nothing is known of the container's QPS.
    pub(crate) fn of(
        scope: &Scope<'a>,
        workload: Of<'a, Workload>,
        container: &'a Container,
    ) -> Option<Self> {
        let image = Image::parse(&container.image);
        let read = |controller| Self::read(scope, workload, container, controller);
        if let Some(controller) = find(&scope.context.config.controllers, image.path) {
            return read(controller);
        }
        let mut programs = PROGRAMS.iter();
        let Some(program) =
            programs.find(|it| it.images.iter().any(|pattern| ends_like(image.path, pattern)))
        else {
            return if may_set_qps(container) { read(&COMMON) } else { None };
        };
        let Some(version) = image.version() else {
            let clients = program.releases.iter().map(|(_, controller)| read(controller));
            return clients.reduce(|newer, older| newer?.agreed_with(&older?))?;
        };
        if let Some((_, controller)) = program.releases.iter().find(|(first, _)| *first <= version)
        {
            return read(controller);
        }
        // A release this old may not have the flags, and would refuse to start with one.
        let (_, oldest) = program.releases.last()?;
        Some(Self { takes_flags: false, ..read(oldest)? })
    }

    /// The same container as rule set 1 sees it.
    pub(crate) fn in_ruleset_1(
        &self,
        scope: &Scope<'a>,
        workload: Of<'a, Workload>,
    ) -> Option<Self> {
        let path = Image::parse(&self.container.image).path;
        let known =
            find(&scope.context.config.controllers, path).or_else(|| find(&RULESET_1, path));
        Self::read(scope, workload, self.container, known.unwrap_or(&COMMON))
    }

    fn read(
        scope: &Scope<'a>,
        workload: Of<'a, Workload>,
        container: &'a Container,
        controller: &'a Controller,
    ) -> Option<Self> {
        if controller.unthrottled {
            return None;
        }
        let launch = Launch::new(scope, workload, container);
        let words = launch.commands().concat();
        let config_dir = controller.quirks.config_dir.and_then(|(_, name)| {
            scope.find(Kind::ConfigMap, workload.object.id().namespace(), name)?.downcast()
        });
        let reader = Reader { controller, launch: &launch, words: &words, config_dir };
        if controller.overridden_by.as_ref().is_some_and(|flag| reader.flag(flag).is_some())
            || words.iter().any(|word| controller.quirks.other_commands.contains(&&*word.text))
        {
            return None;
        }
        Some(Self {
            container,
            controller,
            qps: reader.qps().known()?,
            burst: reader.burst(),
            raised_workers: reader.raised_workers(),
            takes_flags: words.iter().any(|word| word.verbatim)
                && words.iter().all(|word| word.text != "--"),
        })
    }

    /// Keeps only what also holds if the container runs `other`, a different release.
    fn agreed_with(mut self, other: &Self) -> Option<Self> {
        if self.qps.value != other.qps.value {
            return None;
        }
        let burst = |client: &Self| match &client.burst {
            Setting::Is(burst) => Setting::Is(burst.value),
            Setting::Unset => Setting::Unset,
            Setting::Unknown => Setting::Unknown,
        };
        if burst(&self) != burst(other) {
            self.burst = Setting::Unknown;
        }
        let workers = |client: &Self| client.raised_workers.as_ref().map(|workers| workers.value);
        if workers(&self) != workers(other) {
            self.raised_workers = None;
        }
        Some(self)
    }

    pub(crate) fn is_unlimited(&self) -> bool {
        self.qps.value < Quantity::ZERO
    }
}

fn find<'c>(controllers: &'c [Controller], path: &str) -> Option<&'c Controller> {
    controllers.iter().find(|it| it.images.iter().any(|pattern| ends_like(path, pattern)))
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
