//! What a rule reports.

use crate::fix::Edit;
use crate::model::{DocumentFinding, FieldError};
use crate::pointer::AsPointer;
use crate::{Fix, Object, Rule, Severity};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding<'a> {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub object: &'a Object,
    /// A JSON Pointer into `object`. For something left out, it names where that would be.
    pub pointer: String,
    /// The name of the container, topology key or other part; empty for the whole object.
    pub part: String,
    /// What is wrong, in the object's own numbers, and what follows. It may quote users' text,
    /// which is not escaped.
    pub message: String,
    /// The smallest change that works.
    pub help: String,
    pub related: Vec<Related<'a>>,
    pub fix: Option<Fix>,
    /// The verdict depends on another object, which may be about to change.
    pub rests_on_another_object: bool,
    /// A `seaworthy/ignore` annotation on the object covers it.
    pub suppressed: bool,
    /// The rule set that brought this case of the rule.
    pub(crate) ruleset: u32,
    /// Set when the config has not opted into that rule set, so that the finding is a note that
    /// fails nothing: the severity that it would have otherwise.
    pub(crate) once_opted_in: Option<Severity>,
}

/// Another field that explains a finding, in the same object or another.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Related<'a> {
    pub object: &'a Object,
    pub pointer: String,
    pub message: String,
}

impl<'a> Finding<'a> {
    /// The finding's identity: a digest of its rule, its object's name and its part. It is the same
    /// in every release, and does not change with lines, indexes, wording or severity.
    pub fn fingerprint(&self) -> String {
        let id = self.object.id();
        let namespace = self.object.fingerprint_namespace.as_ref().map_or(id.namespace(), |it| it);
        let parts =
            [self.rule.id(), id.identity_group(), id.kind(), namespace, id.name(), &self.part];
        let bytes = parts.iter().flat_map(|part| part.bytes().chain([0]));
        // This is 128-bit FNV-1a, over the parts with a zero byte after each. It can never change.
        let digest = bytes.fold(0x6c62_272e_07bb_0142_62b8_2175_6295_c58d_u128, |digest, byte| {
            (digest ^ u128::from(byte)).wrapping_mul(0x0100_0000_0000_0000_0000_013b)
        });
        format!("{digest:032x}")
    }

    /// Whether both have one identity.
    pub fn is_same(&self, other: &Finding<'_>) -> bool {
        self.rule == other.rule
            && self.part == other.part
            && self.object.id().is_same(other.object.id())
    }

    /// Names the part of the object that the finding is about. The fingerprint hashes this, so it
    /// may hold only names from the manifest and literal words, and a released one never changes.
    pub(crate) fn part(&mut self, name: impl Into<String>) -> &mut Self {
        self.part = name.into();
        self
    }

    pub(crate) fn help(&mut self, help: impl Into<String>) -> &mut Self {
        self.help = help.into();
        self
    }

    /// Names a field that the verdict depends on.
    pub(crate) fn because(
        &mut self,
        object: &'a Object,
        pointer: impl AsPointer,
        message: impl Into<String>,
    ) -> &mut Self {
        self.rests_on_another_object |= !std::ptr::eq(object, self.object);
        self.see(object, pointer, message)
    }

    /// Names a field that helps to explain, though the verdict would stand without it.
    pub(crate) fn see(
        &mut self,
        object: &'a Object,
        pointer: impl AsPointer,
        message: impl Into<String>,
    ) -> &mut Self {
        self.related.push(Related {
            object,
            pointer: pointer.as_pointer().as_str().to_owned(),
            message: message.into(),
        });
        self
    }

    /// Says that the verdict depends on other objects that it does not name, or on their absence.
    pub(crate) fn resting_on_others(&mut self) -> &mut Self {
        self.rests_on_another_object = true;
        self
    }

    /// Puts a case that was added to a released rule into the rule set that added it. It is then a
    /// note until the config's `ruleset` reaches that set, whatever severity the rule is given.
    pub(crate) fn since_ruleset(&mut self, ruleset: u32) -> &mut Self {
        self.ruleset = ruleset;
        self
    }

    pub(crate) fn safe_fix(&mut self, edits: impl IntoIterator<Item = Edit>) -> &mut Self {
        self.fix = Fix::new(true, edits);
        self
    }

    /// With no edits there is no fix.
    pub(crate) fn unsafe_fix(&mut self, edits: impl IntoIterator<Item = Edit>) -> &mut Self {
        self.fix = Fix::new(false, edits);
        self
    }

    /// The finding of a rule over a whole document, in the form that its object keeps.
    pub(crate) fn detach(self) -> DocumentFinding {
        let Self { rule, ruleset, severity, pointer, part, message, help, related, fix, .. } = self;
        let related = related.into_iter().map(|field| (field.pointer, field.message)).collect();
        let rule_id = rule.id;
        DocumentFinding { rule_id, ruleset, severity, pointer, part, message, help, related, fix }
    }

    /// The reverse of [`Self::detach`].
    pub(crate) fn attach(kept: &DocumentFinding, rule: &'static Rule, object: &'a Object) -> Self {
        let DocumentFinding {
            ruleset, severity, pointer, part, message, help, related, fix, ..
        } = kept.clone();
        let related =
            related.into_iter().map(|(pointer, message)| Related { object, pointer, message });
        Self {
            rule,
            severity,
            object,
            pointer,
            part,
            message,
            help,
            related: related.collect(),
            fix,
            rests_on_another_object: false,
            suppressed: false,
            ruleset,
            once_opted_in: None,
        }
    }
}

/// Where one rule puts its findings on one object.
pub(crate) struct Findings<'a> {
    pub(crate) rule: &'static Rule,
    pub(crate) object: &'a Object,
    pub(crate) found: Vec<Finding<'a>>,
}

impl<'a> Findings<'a> {
    pub(crate) fn raise_field_error(
        &mut self,
        severity: Severity,
        error: &FieldError,
    ) -> &mut Finding<'a> {
        let finding = self.raise(severity, &error.pointer, &error.message);
        finding.fix.clone_from(&error.fix);
        finding.part(&error.part).help(&error.help)
    }

    pub(crate) fn raise(
        &mut self,
        severity: Severity,
        pointer: impl AsPointer,
        message: impl Into<String>,
    ) -> &mut Finding<'a> {
        self.found.push_mut(Finding {
            rule: self.rule,
            severity,
            object: self.object,
            pointer: pointer.as_pointer().as_str().to_owned(),
            part: String::new(),
            message: message.into(),
            help: String::new(),
            related: Vec::new(),
            fix: None,
            rests_on_another_object: false,
            suppressed: false,
            ruleset: self.rule.ruleset,
            once_opted_in: None,
        })
    }
}
