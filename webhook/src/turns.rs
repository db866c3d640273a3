//! Shares a few threads between namespaces, so that one with much work cannot keep another waiting.
//!
//! A namespace has one turn at a time. Only the first of its reviews waits for a thread, and threads
//! are given in order of arrival, so the namespaces take turns however many reviews each has sent.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout_at;

/// With two, a single busy namespace always leaves a thread free.
const THREADS: usize = 2;

pub(crate) struct Turns {
    threads: Arc<Semaphore>,
    /// How many reviews may wait or run. The namespaces that have any get equal shares of it.
    capacity: usize,
    queues: Mutex<HashMap<String, Queue>>,
}

struct Queue {
    length: usize,
    head: Arc<Semaphore>,
}

/// The right to use one thread, until it is dropped.
pub(crate) struct Turn {
    _thread: OwnedSemaphorePermit,
    _head: OwnedSemaphorePermit,
    _place: Place,
}

/// A place in a namespace's queue, which is given up when it is dropped.
struct Place {
    turns: Arc<Turns>,
    namespace: String,
}

impl Turns {
    pub(crate) fn new(capacity: usize) -> Arc<Self> {
        let threads = Arc::new(Semaphore::new(THREADS));
        Arc::new(Self { threads, capacity, queues: Mutex::default() })
    }

    /// How many reviews of this namespace wait or run.
    pub(crate) fn length(&self, namespace: &str) -> usize {
        self.queues.lock().get(namespace).map_or(0, |queue| queue.length)
    }

    /// Gives `None` if the namespace's queue is full, or if the deadline passes first.
    pub(crate) async fn take(self: &Arc<Self>, namespace: &str, deadline: Instant) -> Option<Turn> {
        let (place, head) = self.join(namespace)?;
        let wait = async {
            let head = head.acquire_owned().await.ok()?;
            let thread = Arc::clone(&self.threads).acquire_owned().await.ok()?;
            Some(Turn { _thread: thread, _head: head, _place: place })
        };
        timeout_at(deadline.into(), wait).await.ok()?
    }

    /// A namespace with no queue always gets a place, however full the other queues are.
    fn join(self: &Arc<Self>, namespace: &str) -> Option<(Place, Arc<Semaphore>)> {
        let mut queues = self.queues.lock();
        if queues.get(namespace).is_some_and(|queue| queue.length >= self.capacity / queues.len()) {
            return None;
        }
        let empty = || Queue { length: 0, head: Arc::new(Semaphore::new(1)) };
        let queue = queues.entry(namespace.to_owned()).or_insert_with(empty);
        queue.length += 1;
        let place = Place { turns: Arc::clone(self), namespace: namespace.to_owned() };
        Some((place, Arc::clone(&queue.head)))
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut queues = self.turns.queues.lock();
        let Some(queue) = queues.get_mut(&self.namespace) else { return };
        queue.length -= 1;
        if queue.length == 0 {
            queues.remove(&self.namespace);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::task::Poll;
    use std::time::Duration;

    use futures::poll;

    use super::*;

    fn never() -> Instant {
        Instant::now() + Duration::from_secs(3600)
    }

    #[tokio::test]
    async fn a_namespace_with_a_full_queue_leaves_a_thread_for_another() {
        let turns = Turns::new(2);
        let running = turns.take("crowded", never()).await.unwrap();
        let mut waiting = Box::pin(turns.take("crowded", never()));
        assert!(poll!(&mut waiting).is_pending());
        assert!(turns.take("crowded", never()).await.is_none());
        assert!(turns.take("shop", never()).await.is_some());

        drop((running, waiting));
        assert!(turns.queues.lock().is_empty());
    }

    #[tokio::test]
    async fn a_newcomer_goes_before_the_next_review_of_a_busy_namespace() {
        let turns = Turns::new(32);
        let first = turns.take("a", never()).await.unwrap();
        let _other = turns.take("b", never()).await.unwrap();
        let mut second = Box::pin(turns.take("a", never()));
        let mut newcomer = Box::pin(turns.take("shop", never()));
        assert!(poll!(&mut second).is_pending() && poll!(&mut newcomer).is_pending());

        drop(first);
        assert!(poll!(&mut second).is_pending());
        assert!(matches!(poll!(&mut newcomer), Poll::Ready(Some(_))));
        assert!(second.await.is_some());
    }

    #[tokio::test]
    async fn waiting_ends_at_the_deadline_and_frees_the_place() {
        let turns = Turns::new(32);
        let _running = turns.take("shop", never()).await.unwrap();
        assert!(turns.take("shop", Instant::now()).await.is_none());
        assert_eq!(turns.length("shop"), 1);
    }
}
