//! Shares the cache's contents so that no review waits for another, however long that one takes.
//!
//! With a plain lock, a slow reader would hold up the writer, and the writer every later reader.
//! So only a brief reader holds the lock. A slow one takes a snapshot, and the next write goes to a
//! copy of the index. The copy shares all the objects.

use std::ops::Deref;
use std::sync::Arc;

use parking_lot::{
    MappedRecursiveRwLockWriteGuard, RecursiveRwLock, RecursiveRwLockReadGuard,
    RecursiveRwLockUpgradableReadGuard, RecursiveRwLockWriteGuard,
};

#[derive(Default)]
pub(super) struct SnapshotLock<T>(RecursiveRwLock<Arc<T>>);

/// The contents, which do not change while this is held.
pub(crate) enum ReadGuard<'a, T> {
    Locked(RecursiveRwLockReadGuard<'a, Arc<T>>),
    Snapshot(Arc<T>),
}

impl<T: Clone> SnapshotLock<T> {
    /// It goes ahead of a writer that is waiting for other readers.
    pub(super) fn read(&self) -> ReadGuard<'_, T> {
        ReadGuard::Locked(self.0.read())
    }

    pub(super) fn snapshot(&self) -> ReadGuard<'_, T> {
        ReadGuard::Snapshot(Arc::clone(&self.0.read()))
    }

    pub(super) fn write(&self) -> MappedRecursiveRwLockWriteGuard<'_, T> {
        // The copy is made before the lock is upgraded, so that readers can go on meanwhile.
        let current = self.0.upgradable_read();
        let copy = (Arc::strong_count(&current) > 1).then(|| Arc::new(T::clone(&current)));
        let mut current = RecursiveRwLockUpgradableReadGuard::upgrade(current);
        if let Some(copy) = copy {
            *current = copy;
        }
        RecursiveRwLockWriteGuard::map(current, Arc::make_mut)
    }
}

impl<T> Deref for ReadGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        match self {
            Self::Locked(contents) => contents,
            Self::Snapshot(contents) => contents,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_snapshot_holds_up_no_write_and_keeps_what_it_saw() {
        let lock = SnapshotLock::<Vec<u8>>::default();
        lock.write().push(1);
        let snapshot = lock.snapshot();
        lock.write().push(2);
        assert_eq!((&snapshot[..], &lock.read()[..]), (&[1][..], &[1, 2][..]));
    }

    #[test]
    fn nothing_is_copied_once_the_snapshot_is_gone() {
        let lock = SnapshotLock::<u8>::default();
        let before = std::ptr::from_ref::<u8>(&lock.snapshot());
        *lock.write() += 1;
        assert!(std::ptr::eq(before, &*lock.read()));
    }
}
