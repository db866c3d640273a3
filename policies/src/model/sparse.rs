//! Most pods set no placement, so the large struct for it is allocated only when one does.

use std::ops::{Deref, DerefMut};
use std::sync::LazyLock;

use super::Placement;

/// A [`Placement`] that is the size of a pointer while it has only defaults.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct SparsePlacement(Option<Box<Placement>>);

static ANYWHERE: LazyLock<Placement> = LazyLock::new(Placement::default);

impl From<Placement> for SparsePlacement {
    fn from(placement: Placement) -> Self {
        Self((placement != *ANYWHERE).then(|| Box::new(placement)))
    }
}

impl Deref for SparsePlacement {
    type Target = Placement;

    fn deref(&self) -> &Placement {
        self.0.as_deref().unwrap_or(&ANYWHERE)
    }
}

impl DerefMut for SparsePlacement {
    fn deref_mut(&mut self) -> &mut Placement {
        self.0.get_or_insert_default()
    }
}
