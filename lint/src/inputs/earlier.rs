//! Pairs each object with what it was at an earlier revision, through moves and renames.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::sync::Arc;

use seaworthy_document::Document;
use seaworthy_policies::unstable::image_name;
use seaworthy_policies::unstable::{Earlier, Host};
use seaworthy_policies::{Index, Object};

use super::Inputs;

/// Among more candidates than this, the order alone decides.
const MOST_COMPARED: usize = 100;

/// The inputs of an earlier revision.
#[derive(Debug)]
pub(crate) struct EarlierInputs {
    pub(crate) inputs: Inputs,
    /// One for each environment.
    indices: Vec<Index>,
}

impl EarlierInputs {
    pub(crate) fn new(inputs: Inputs) -> Self {
        let indices = inputs.environments.iter().map(|it| inputs.index(it)).collect();
        Self { inputs, indices }
    }
}

#[derive(Debug)]
pub(super) struct Comparison {
    of: Arc<EarlierInputs>,
    /// By the tag of today's object: the number of the earlier one's environment, and that object.
    pairs: HashMap<u64, (usize, Arc<Object>)>,
}

/// An object, and where it goes.
#[derive(Clone, Copy)]
struct Deployed<'a> {
    object: &'a Arc<Object>,
    number: usize,
    /// Empty for the plain files that nothing deploys.
    environment: &'a str,
    file: &'a str,
}

impl<'a> Deployed<'a> {
    fn all(inputs: &'a Inputs) -> Vec<Self> {
        let mut all = Vec::new();
        for (number, environment) in inputs.environments.iter().enumerate() {
            let name = environment.name.as_ref().map_or("", |name| &name.full);
            for object in environment.subjects() {
                let Some(origin) = inputs.manifests.origin(object) else { continue };
                let file = &origin.render.file.name;
                all.push(Self { object, number, environment: name, file });
            }
        }
        all
    }

    fn kind(&self) -> &'a str {
        self.object.id().kind()
    }

    fn name(&self) -> &'a str {
        self.object.id().name()
    }

    /// A shared start counts most, as between `dev` and `development`.
    fn distance(&self, other: &Self) -> u32 {
        let likeness = strsim::jaro_winkler(self.environment, other.environment)
            + strsim::jaro_winkler(self.file, other.file);
        ((2.0 - likeness) * 1e6) as u32
    }
}

/// Each earlier object stands for at most one of today's, so a move is covered and a copy is not.
struct Pairing<'a> {
    now: Vec<Deployed<'a>>,
    before: Vec<Deployed<'a>>,
    pairs: HashMap<u64, (usize, Arc<Object>)>,
}

impl<'a> Pairing<'a> {
    /// Pairs what is left and has the same key, the most alike first, where `may_pair` agrees. It
    /// is told whether the two are the only ones with that key.
    fn by<K: Eq + Hash>(
        &mut self,
        key: impl Fn(&Deployed<'a>) -> K,
        may_pair: impl Fn(&Deployed<'a>, &Deployed<'a>, bool) -> bool,
    ) {
        let mut groups: HashMap<K, [Vec<Deployed<'a>>; 2]> = HashMap::new();
        for (side, objects) in [&self.now, &self.before].into_iter().enumerate() {
            for deployed in objects {
                groups.entry(key(deployed)).or_default()[side].push(*deployed);
            }
        }
        let mut taken = HashSet::new();
        for [now, before] in groups.values() {
            let is_alone = now.len() == 1 && before.len() == 1;
            let mut candidates = Vec::new();
            if is_alone || now.len().max(before.len()) > MOST_COMPARED {
                candidates.extend(now.iter().zip(before));
            } else {
                candidates
                    .extend(now.iter().flat_map(|it| before.iter().map(move |was| (it, was))));
                candidates.sort_by_cached_key(|(it, was)| it.distance(was));
            }
            for (it, was) in candidates {
                if may_pair(it, was, is_alone)
                    && !self.pairs.contains_key(&it.object.tag())
                    && taken.insert(was.object.tag())
                {
                    self.pairs.insert(it.object.tag(), (was.number, was.object.clone()));
                }
            }
        }
        self.now.retain(|it| !self.pairs.contains_key(&it.object.tag()));
        self.before.retain(|it| !taken.contains(&it.object.tag()));
    }
}

impl Inputs {
    pub(crate) fn compare_with(&mut self, earlier: Arc<EarlierInputs>) {
        let (now, before) = (Deployed::all(self), Deployed::all(&earlier.inputs));
        let [remaining, former] =
            [&now, &before].map(|all| all.iter().map(|it| it.environment).collect::<HashSet<_>>());
        // An object that leaves dev for prod is new to prod. One whose environment is renamed, or
        // that moves into or out of an overlay, still goes where it went.
        let is_same_place = |it: &Deployed<'_>, was: &Deployed<'_>, _| {
            let is_renamed =
                !former.contains(it.environment) && !remaining.contains(was.environment);
            is_renamed || it.environment.is_empty() || was.environment.is_empty()
        };
        let mut pairing = Pairing { now, before, pairs: HashMap::new() };
        pairing.by(|it| (it.environment, it.file, it.object.id()), |_, _, _| true);
        pairing.by(|it| (it.environment, it.object.id()), |_, _, _| true);
        pairing.by(|it| it.object.id(), is_same_place);
        // What remains has a new namespace or a new name.
        pairing.by(|it| (it.environment, it.kind(), it.name()), |_, _, is_alone| is_alone);
        // One app may also have been dropped and another added.
        let is_same_app = |it: &Deployed<'_>, was: &Deployed<'_>| {
            let (has, had) = (self.images(it.object), earlier.inputs.images(was.object));
            has.is_empty() || !has.is_disjoint(&had)
        };
        pairing.by(
            |it| (it.environment, it.file, it.kind()),
            |it, was, is_alone| is_alone && is_same_app(it, was),
        );
        let pairs = pairing.pairs;
        self.earlier = Some(Comparison { of: earlier, pairs });
    }

    /// The images that an object names, without registry or version.
    fn images(&self, object: &Object) -> HashSet<String> {
        let document = self.document(object);
        let mut nodes = Vec::from_iter(document.as_ref().map(Document::root));
        let mut images = HashSet::new();
        while let Some(node) = nodes.pop() {
            let image = node.get("image").and_then(|image| image.as_str());
            images.extend(image.map(|image| image_name(image).to_owned()));
            nodes.extend(node.items().chain(node.entries().map(|(_, value)| value)));
        }
        images
    }

    /// What an object of a render was at the earlier revision.
    pub(crate) fn earlier_object(&self, object: &Object) -> Option<&Object> {
        Some(&self.pair_of(object)?.1)
    }

    fn pair_of(&self, object: &Object) -> Option<&(usize, Arc<Object>)> {
        let earlier = self.earlier.as_ref()?;
        self.manifests.origin(object).and(earlier.pairs.get(&object.tag()))
    }

    pub(super) fn earlier_version(&self, object: &Object) -> Option<Earlier<'_>> {
        let (number, was) = self.pair_of(object)?;
        let EarlierInputs { inputs, indices } = &*self.earlier.as_ref()?.of;
        let config = inputs.settings_of(was)?.config();
        Some(Earlier { object: was, index: &indices[*number], config, host: Some(inputs) })
    }
}
