//! The command line and environment that a container's process really gets.

use std::borrow::Cow;
use std::cell::Cell;

use super::shell;
use crate::model::{CompactString, ConfigMap, Container, EnvValue, Of, Setting, Workload};
use crate::pointer::{PointerBuf, pointer};
use crate::scope::Scope;
use crate::{Kind, Object};

/// Which field of the container a piece of text came from.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Origin {
    Command(usize),
    Arg(usize),
    Env(usize),
    /// An `env` entry that reads a ConfigMap.
    EnvRef(usize),
    EnvFrom(usize),
}

impl Origin {
    /// The JSON Pointer, from the container.
    pub(crate) fn pointer(self) -> PointerBuf {
        match self {
            Self::Command(at) => pointer!["command", at],
            Self::Arg(at) => pointer!["args", at],
            Self::Env(at) => pointer!["env", at, "value"],
            Self::EnvRef(at) => pointer!["env", at, "valueFrom"],
            Self::EnvFrom(at) => pointer!["envFrom", at],
        }
    }
}

/// An argument or a variable's value. A reference that could not be resolved stays in it, with its
/// `$`.
#[derive(Clone, Debug)]
pub(crate) struct Word<'a> {
    pub(crate) text: Cow<'a, str>,
    pub(crate) origin: Origin,
    /// The ConfigMap that gave all or part of it.
    pub(crate) config_map: Option<&'a Object>,
    /// The field at `origin` holds exactly this text, so a fix may replace it.
    pub(crate) verbatim: bool,
}

pub(crate) struct Launch<'s, 'a> {
    scope: &'s Scope<'a>,
    namespace: &'a str,
    container: &'a Container,
    /// How much more text expansion may produce. Without a bound, variables that each repeat the
    /// one before would grow exponentially.
    bytes_left: Cell<usize>,
}

const EXPANSION_BYTES: usize = 256 * 1024;
const DEEPEST_REFERENCE: usize = 16;

impl<'s, 'a> Launch<'s, 'a> {
    pub(crate) fn new(
        scope: &'s Scope<'a>,
        workload: Of<'a, Workload>,
        container: &'a Container,
    ) -> Self {
        Self {
            scope,
            namespace: workload.object.id().namespace(),
            container,
            bytes_left: Cell::new(EXPANSION_BYTES),
        }
    }

    /// A variable's value: `Unknown` if it is set from something not in view.
    /// It is `Unset` even when [`Self::has_unseen_env`] could set it.
    pub(crate) fn env(&self, name: &str) -> Setting<Word<'a>> {
        self.env_before(name, self.container.env.len(), 0)
    }

    /// Whether `envFrom` names a Secret, or a ConfigMap that is not in view.
    pub(crate) fn has_unseen_env(&self) -> bool {
        self.container
            .env_from
            .iter()
            .any(|source| source.is_secret || self.config_map(&source.name).is_none())
    }

    /// The commands that run, each as its words: one for a plain `command` and `args`, or those of
    /// a `sh -c` script. The image's entrypoint is not known, so the first word may already be a
    /// flag.
    pub(crate) fn commands(&self) -> Vec<Vec<Word<'a>>> {
        let listed = |texts: &'a [CompactString], origin: fn(usize) -> Origin| {
            texts
                .iter()
                .enumerate()
                .map(move |(at, text)| self.expand(text, origin(at), self.container.env.len(), 0))
        };
        let words: Vec<_> = listed(&self.container.command, Origin::Command)
            .chain(listed(&self.container.args, Origin::Arg))
            .collect();
        self.split_script(words)
    }

    /// The same for the command of a lifecycle hook, in which the kubelet expands no `$(VAR)`. The
    /// words' origins count from that command.
    pub(super) fn hook_commands(&self, command: &'a [CompactString]) -> Vec<Vec<Word<'a>>> {
        let words = command.iter().enumerate().map(|(at, text)| Word {
            text: text.as_str().into(),
            origin: Origin::Command(at),
            config_map: None,
            verbatim: true,
        });
        self.split_script(words.collect())
    }

    fn split_script(&self, words: Vec<Word<'a>>) -> Vec<Vec<Word<'a>>> {
        match shell::script_position(&words) {
            Some(at) => shell::split(&words[at], &words[at + 1..], |name| {
                self.env(name).known().filter(|value| self.spend(value))
            }),
            None => vec![words],
        }
    }

    fn config_map(&self, name: &str) -> Option<Of<'a, ConfigMap>> {
        self.scope.find(Kind::ConfigMap, self.namespace, name)?.downcast()
    }

    /// Counts a substituted value against the bound, and tells whether it fitted.
    fn spend(&self, value: &Word<'_>) -> bool {
        self.bytes_left.set(self.bytes_left.get().saturating_sub(value.text.len() + 64));
        self.bytes_left.get() > 0
    }

    /// The value that the first `end` entries of `env`, or else `envFrom`, give a variable.
    fn env_before(&self, name: &str, end: usize, depth: usize) -> Setting<Word<'a>> {
        let from_map = |map: Of<'a, ConfigMap>, key: &str, origin| {
            map.spec.get(key).map(|text| Word {
                text: text.into(),
                origin,
                config_map: Some(map.object),
                verbatim: false,
            })
        };
        let Some(at) = self.container.env[..end].iter().rposition(|variable| variable.name == name)
        else {
            let sources = self
                .container
                .env_from
                .iter()
                .enumerate()
                .rev()
                .filter(|(_, source)| !source.is_secret);
            let mut values = sources.filter_map(|(at, source)| {
                Some(from_map(
                    self.config_map(&source.name)?,
                    name.strip_prefix(source.prefix.as_str())?,
                    Origin::EnvFrom(at),
                ))
            });
            return values.find(|value| !value.is_unset()).unwrap_or_default();
        };
        match &self.container.env[at].value {
            EnvValue::Literal(text) => Setting::Is(self.expand(text, Origin::Env(at), at, depth)),
            EnvValue::ConfigMapKey(key) => self
                .config_map(&key.name)
                .map_or(Setting::Unknown, |map| from_map(map, &key.key, Origin::EnvRef(at))),
            EnvValue::SecretKey(_) | EnvValue::Computed => Setting::Unknown,
        }
    }

    /// Expands `$(VAR)` and `$$` as the kubelet does. Only the `env` entries before `end` are seen.
    fn expand(&self, text: &'a str, origin: Origin, end: usize, depth: usize) -> Word<'a> {
        if !text.contains("$(") && !text.contains("$$") {
            return Word { text: text.into(), origin, config_map: None, verbatim: true };
        }
        let (mut expanded, mut config_map, mut rest) = (String::new(), None, text);
        while let Some((before, after)) = rest.split_once('$') {
            expanded.push_str(before);
            let can_expand = depth < DEEPEST_REFERENCE && self.bytes_left.get() > 0;
            let reference = if can_expand { self.reference(after, end, depth) } else { None };
            if let Some((tail, value)) = reference {
                expanded.push_str(&value.text);
                (config_map, rest) = (config_map.or(value.config_map), tail);
            } else {
                expanded.push('$');
                rest = after.strip_prefix('$').unwrap_or(after);
            }
        }
        Word { text: (expanded + rest).into(), origin, config_map, verbatim: false }
    }

    /// If `text` begins with `(NAME)` and that variable is known: the rest of the text, and the
    /// value.
    fn reference(&self, text: &'a str, end: usize, depth: usize) -> Option<(&'a str, Word<'a>)> {
        let inner = text.strip_prefix('(')?;
        let (name, tail) = inner.split_at(inner.find([')', '$', ' '])?);
        let tail = tail.strip_prefix(')')?;
        let value = self.env_before(name, end, depth + 1).known()?;
        self.spend(&value).then_some((tail, value))
    }
}

/// The last value given to one of these flags, as `--flag=v`, `--flag v` or with one dash, and the
/// offset at which the value starts in its word.
pub(crate) fn flag_value<'w, 'a>(
    words: &'w [Word<'a>],
    is_wanted: impl Fn(&str) -> bool,
) -> Option<(&'w Word<'a>, usize)> {
    words.iter().enumerate().rev().find_map(|(at, word)| {
        let flag = word.text.strip_prefix('-')?.trim_start_matches('-');
        match flag.split_once('=') {
            Some((name, value)) => is_wanted(name).then(|| (word, word.text.len() - value.len())),
            None if is_wanted(flag) => Some((words.get(at + 1)?, 0)),
            None => None,
        }
    })
}
