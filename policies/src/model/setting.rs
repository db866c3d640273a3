//! Values that a manifest may leave out, or leave for another tool to fill in.

/// A field's value. It is `Unknown` when the field holds a placeholder.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub(crate) enum Setting<T> {
    #[default]
    Unset,
    Unknown,
    Is(T),
}

impl<T> Setting<T> {
    pub(crate) fn known(self) -> Option<T> {
        match self {
            Self::Is(value) => Some(value),
            _ => None,
        }
    }

    pub(crate) fn is_unset(&self) -> bool {
        matches!(self, Self::Unset)
    }

    /// The value once defaulted; `None` for a placeholder.
    pub(crate) fn or(self, default: T) -> Option<T> {
        self.or_else(Self::Is(default)).known()
    }

    pub(crate) fn or_else(self, fallback: Self) -> Self {
        if self.is_unset() { fallback } else { self }
    }

    pub(crate) fn map<U>(self, convert: impl FnOnce(T) -> U) -> Setting<U> {
        match self {
            Self::Unset => Setting::Unset,
            Self::Unknown => Setting::Unknown,
            Self::Is(value) => Setting::Is(convert(value)),
        }
    }
}

/// Whether something other than Kubernetes is expected to fill the text in: `${VAR}`, `$VAR`,
/// `{{ x }}`.
pub(crate) fn is_placeholder(text: &str) -> bool {
    text.contains('$') || text.contains("{{")
}
