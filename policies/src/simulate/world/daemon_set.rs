//! The DaemonSet controller.

use super::{PodId, World};
use crate::behavior::scheduler::NodeId;
use crate::model::{IntOrPercent, Setting, Strategy};
use crate::simulate::cast::OwnerId;

/// A DaemonSet's pods on one node.
#[derive(Clone, Copy, Default)]
struct Post {
    old: Option<PodId>,
    new: Option<PodId>,
    /// Terminating pods count too.
    is_taken: bool,
}

impl World<'_, '_> {
    pub(super) fn sync_daemon_set(&mut self, owner: OwnerId) {
        let mut posts = Vec::new();
        for (node, post) in self.posts(owner).into_iter().enumerate() {
            if self.should_run(owner, node) {
                posts.push((node, post));
            } else if self.snapshot.nodes[node].absent {
                post.old.into_iter().chain(post.new).for_each(|pod| self.delete(pod));
            }
        }
        for (node, _) in posts.iter().filter(|(_, post)| !post.is_taken) {
            self.create(owner, self.latest(owner), None, Some(*node));
        }
        let update = self.cast.owners[owner].workload.update;
        if update.strategy == Strategy::OnDelete || posts.iter().all(|(_, post)| post.old.is_none())
        {
            return;
        }
        self.rng.shuffle(&mut posts);
        let nodes = posts.len() as u32;
        let amount = |it: Setting<IntOrPercent>, default| {
            it.known().map_or(default, |it| it.rounded_up(nodes))
        };
        match amount(update.max_surge, 0) {
            0 => self.replace_in_place(&posts, amount(update.max_unavailable, 1).max(1) as usize),
            surge => self.replace_by_surge(owner, &posts, surge as usize),
        }
    }

    pub(crate) fn should_run(&self, owner: OwnerId, node: NodeId) -> bool {
        let revision = self.sets[owner].revisions[self.latest(owner)];
        revision.home.is_none_or(|home| home == node)
            && self.cast.scheduler.is_eligible(&self.snapshot, revision.shape, node)
    }

    fn posts(&self, owner: OwnerId) -> Vec<Post> {
        let mut posts = vec![Post::default(); self.on_node.len()];
        for &id in &self.sets[owner].pods {
            let pod = &self.pods[id];
            let Some(post) = pod.only.map(|node| &mut posts[node]) else { continue };
            post.is_taken = true;
            if pod.is_active() {
                *(if pod.revision == self.latest(owner) { &mut post.new } else { &mut post.old }) =
                    Some(id);
            }
        }
        posts
    }

    fn replace_in_place(&mut self, posts: &[(NodeId, Post)], most_unavailable: usize) {
        let is_served =
            |post: &Post| post.old.xor(post.new).is_some_and(|pod| self.pods[pod].is_ready());
        let unavailable = posts.iter().filter(|(_, post)| !is_served(post)).count();
        let old = posts.iter().filter_map(|(_, post)| post.old);
        let (ready, unready): (Vec<_>, Vec<_>) = old.partition(|pod| self.pods[*pod].is_ready());
        let spared = most_unavailable.saturating_sub(unavailable);
        unready.into_iter().chain(ready.into_iter().take(spared)).for_each(|pod| self.delete(pod));
    }

    fn replace_by_surge(&mut self, owner: OwnerId, posts: &[(NodeId, Post)], most_surge: usize) {
        let is_ready = |world: &Self, pod: PodId| world.pods[pod].is_ready();
        let is_surging =
            |post: &Post| post.old.is_some() && post.new.is_some_and(|new| !is_ready(self, new));
        let mut room =
            most_surge.saturating_sub(posts.iter().filter(|(_, post)| is_surging(post)).count());
        for (node, post) in posts {
            match (post.old, post.new) {
                (Some(old), Some(new)) if is_ready(self, new) || !is_ready(self, old) => {
                    self.delete(old)
                }
                (Some(old), None) if room > 0 || !is_ready(self, old) => {
                    room -= usize::from(is_ready(self, old));
                    self.create(owner, self.latest(owner), None, Some(*node));
                    self.wake(owner);
                }
                _ => {}
            }
        }
    }
}
