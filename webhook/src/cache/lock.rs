//! Shares the cache's contents so that no review waits for another, however long that one takes.
//!
//! With a plain lock, a slow reader would hold up the writer, and the writer every later reader.
//! So only a brief reader holds the lock. A slow one takes a snapshot. The next write waits a moment
//! for that to end, and otherwise goes to a copy of the index. The copy shares all the objects.

use std::ops::Deref;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::{
    MappedRecursiveRwLockWriteGuard, RecursiveRwLock, RecursiveRwLockReadGuard,
    RecursiveRwLockUpgradableReadGuard, RecursiveRwLockWriteGuard,
};

const POLL: Duration = Duration::from_micros(250);

pub(super) trait Contents: Clone {
    /// How long a write should rather wait for the snapshots to end than make a copy.
    fn patience(&self) -> Duration;
}

#[derive(Default)]
pub(super) struct SnapshotLock<T>(RecursiveRwLock<Arc<T>>);

/// The contents, which do not change while this is held.
pub(crate) enum ReadGuard<'a, T> {
    Locked(RecursiveRwLockReadGuard<'a, Arc<T>>),
    Snapshot(Arc<T>),
}

impl<T: Contents> SnapshotLock<T> {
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
        let copy = stays_shared(&current).then(|| Arc::new(T::clone(&current)));
        let mut current = RecursiveRwLockUpgradableReadGuard::upgrade(current);
        if let Some(copy) = copy {
            *current = copy;
        }
        RecursiveRwLockWriteGuard::map(current, Arc::make_mut)
    }
}

fn stays_shared<T: Contents>(contents: &Arc<T>) -> bool {
    let mut deadline = None;
    while Arc::strong_count(contents) > 1 {
        let now = Instant::now();
        if now >= *deadline.get_or_insert_with(|| now + contents.patience()) {
            return true;
        }
        thread::sleep(POLL);
    }
    false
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
    use std::sync::mpsc::{Sender, channel};

    use super::*;

    impl Contents for Vec<u8> {
        fn patience(&self) -> Duration {
            POLL
        }
    }

    /// It tells when a writer begins to wait, and lets it wait as long as any test takes.
    impl Contents for Sender<()> {
        fn patience(&self) -> Duration {
            self.send(()).unwrap();
            Duration::from_secs(3600)
        }
    }

    #[test]
    fn a_snapshot_that_lasts_holds_up_no_write_and_keeps_what_it_saw() {
        let lock = SnapshotLock::<Vec<u8>>::default();
        lock.write().push(1);
        let snapshot = lock.snapshot();
        lock.write().push(2);
        assert_eq!((&snapshot[..], &lock.read()[..]), (&[1][..], &[1, 2][..]));
    }

    #[test]
    fn nothing_is_copied_if_the_snapshot_ends_while_the_write_waits() {
        let (sender, waiting) = channel();
        let lock = SnapshotLock(RecursiveRwLock::new(Arc::new(sender)));
        let snapshot = lock.snapshot();
        let before = std::ptr::from_ref::<Sender<()>>(&snapshot);
        thread::scope(|scope| {
            scope.spawn(|| drop(lock.write()));
            waiting.recv_timeout(Duration::from_secs(60)).unwrap();
            assert!(std::ptr::eq(before, &*lock.read()), "a reader goes on meanwhile");
            drop(snapshot);
        });
        assert!(std::ptr::eq(before, &*lock.read()));
    }
}
