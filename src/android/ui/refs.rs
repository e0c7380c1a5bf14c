//! Refs: short names that stay with a node from one snapshot to the next and never pass to another.

use std::{
    collections::{HashMap, HashSet},
    fmt,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash},
    str::FromStr,
};

use serde::{Serialize, Serializer};

use super::{Node, Role};
use crate::{Error, Result, android::Bounds};

/// Refs kept for nodes that have left the screen, so that they are the same on coming back.
const REMEMBERED: usize = 4000;
/// How many nodes to each side describe a control in a list whose rows have no container.
const NEIGHBOURS: usize = 8;

/// The handle of one node on one device, such as `e7`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ref(u64);

impl fmt::Display for Ref {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "e{}", self.0)
    }
}

impl FromStr for Ref {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.trim().strip_prefix('e').and_then(|number| number.parse().ok()).map(Self).ok_or_else(|| {
            Error::invalid(format!("{text:?} is not a ref")).with_hint("refs look like e7 and start a snapshot's lines")
        })
    }
}

impl Serialize for Ref {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// What makes a node the same one in another snapshot. All but the bounds are hashes.
#[derive(Debug, Clone, Copy)]
pub(super) struct Identity {
    /// Window, package, class, resource id and name. A field's name is left out, as its placeholder comes and goes.
    kind: u64,
    /// A field's name, while it has one.
    placeholder: Option<u64>,
    /// The labels around it: its row, or else as much of the screen as holds no twin.
    context: u64,
    /// Whether the context is all that tells it from others, like the "Delete" in every row of a list.
    needs_context: bool,
    pub bounds: Bounds,
}

impl Identity {
    /// Whether nothing but their places tells two nodes apart.
    pub fn resembles(&self, other: &Self) -> bool {
        self.kind == other.kind
            && self.placeholder.zip(other.placeholder).is_none_or(|(ours, theirs)| ours == theirs)
            && (self.context == other.context || !(self.needs_context || other.needs_context))
    }
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

/// The identity of each listed node in the window named `scope`, with the node's index.
pub(super) fn identify(nodes: &[Node], scope: &str) -> Vec<(usize, Identity)> {
    // Running sums give the labels of any range of nodes in one step.
    let mut sums = vec![0u64];
    for node in nodes {
        let labels = node.labels().filter(|_| !node.is_editable() && !is_placeholder(nodes, node));
        sums.push(labels.map(hash).fold(sums[sums.len() - 1], u64::wrapping_add));
    }
    let labels = |start: usize, end: usize| sums[end].wrapping_sub(sums[start]);

    let mut kinds: HashMap<u64, Vec<usize>> = HashMap::new();
    for (at, node) in nodes.iter().enumerate().filter(|(at, node)| node.place.owner == Some(*at)) {
        let name = if node.is_editable() { &node.content_desc } else { &node.name };
        // A card too full to be named after its labels is still known by them.
        let content = (node.role == Role::Button && name.is_empty()).then(|| labels(at, node.place.end));
        let kind = hash((scope, &node.package, &node.class_name, &node.resource_id, node.password, name, content));
        kinds.entry(kind).or_default().push(at);
    }

    let mut identities = Vec::new();
    for (kind, twins) in kinds {
        for (position, &at) in twins.iter().enumerate() {
            let node = &nodes[at];
            let before = position.checked_sub(1).map(|position| twins[position]);
            let after = twins.get(position + 1).copied();
            let holds_twin = |outer: usize| {
                before.is_some_and(|twin| twin >= outer) || after.is_some_and(|twin| twin < nodes[outer].place.end)
            };
            let mut row = at;
            while let Some(parent) = nodes[row].place.parent.filter(|at| !is_list(&nodes[*at]) && !holds_twin(*at)) {
                row = parent;
            }
            let container = nodes[row].place.parent;
            let mut context = labels(row, nodes[row].place.end);
            if let Some(container) = container.filter(|_| twins.len() > 1 && context == labels(at, node.place.end)) {
                let start = before.map_or(0, |twin| twin + 1).max(container).max(at.saturating_sub(NEIGHBOURS));
                let end = after.unwrap_or(usize::MAX).min(nodes[container].place.end).min(node.place.end + NEIGHBOURS);
                context = labels(start, end);
            }
            let in_row = row != at && container.is_some_and(|at| reuses_rows(&nodes[at]));
            // A dialog's "OK" means whatever the dialog says.
            let needs_context = twins.len() > 1 || in_row || node.resource_id.starts_with("android:id/button");
            let placeholder = (node.is_editable() && !node.name.is_empty()).then(|| hash(&node.name));
            identities.push((at, Identity { kind, placeholder, context, needs_context, bounds: node.bounds }));
        }
    }
    identities.sort_by_key(|(at, _)| *at);
    identities
}

fn is_placeholder(nodes: &[Node], node: &Node) -> bool {
    node.place.owner.is_some_and(|owner| nodes[owner].is_editable())
}

fn is_list(node: &Node) -> bool {
    node.role == Role::List || reuses_rows(node)
}

/// A list too short to scroll is known only by its class.
fn reuses_rows(node: &Node) -> bool {
    node.class_is(&["RecyclerView", "ListView", "GridView"])
        || node.role == Role::List && !node.class_is(&["ScrollView"])
}

#[derive(Debug)]
struct Known {
    identity: Identity,
    /// The snapshot that it was last seen in.
    generation: u64,
}

/// Every ref given out for one device.
#[derive(Debug, Default)]
pub(super) struct Refs {
    known: HashMap<Ref, Known>,
    issued: u64,
    generation: u64,
}

/// The keys by which nodes are paired with known ones, from the most telling to the least.
const PAIRINGS: [fn(&Identity) -> u64; 5] = [
    |it| hash((it.kind, it.placeholder, it.context, it.bounds)),
    |it| hash((it.kind, it.placeholder, it.context)),
    |it| hash((it.kind, it.context, it.bounds)),
    |it| hash((it.kind, it.context)),
    |it| it.kind,
];

impl Refs {
    /// Gives each node the ref that it had before, where that is beyond doubt, and else a new one.
    pub fn assign(&mut self, nodes: &mut [Node], identities: &[(usize, Identity)]) {
        let mut taken = HashSet::new();
        for key in PAIRINGS {
            let latest = self.latest_by(key);
            let mut counts: HashMap<u64, usize> = HashMap::new();
            identities.iter().for_each(|(_, identity)| *counts.entry(key(identity)).or_default() += 1);
            for (at, identity) in identities {
                if let Some(&(_, Some(reference))) = latest.get(&key(identity))
                    && nodes[*at].reference.is_none()
                    && counts[&key(identity)] == 1
                    && self.known[&reference].identity.resembles(identity)
                    && taken.insert(reference)
                {
                    nodes[*at].reference = Some(reference);
                }
            }
        }

        self.generation += 1;
        for &(at, mut identity) in identities {
            let reference = *nodes[at].reference.get_or_insert_with(|| {
                self.issued += 1;
                Ref(self.issued)
            });
            if let Some(earlier) = self.known.get(&reference) {
                identity.placeholder = identity.placeholder.or(earlier.identity.placeholder);
            }
            self.known.insert(reference, Known { identity, generation: self.generation });
        }
        self.forget_oldest(identities.len() + REMEMBERED);
    }

    /// For each key, the last snapshot that had it, and its ref if only one node there had it.
    fn latest_by(&self, key: fn(&Identity) -> u64) -> HashMap<u64, (u64, Option<Ref>)> {
        let mut latest = HashMap::new();
        for (reference, known) in &self.known {
            let entry = latest.entry(key(&known.identity)).or_insert((0, None));
            if known.generation >= entry.0 {
                *entry = (known.generation, Some(*reference).filter(|_| known.generation > entry.0));
            }
        }
        latest
    }

    fn forget_oldest(&mut self, keep: usize) {
        let mut generations: Vec<u64> = self.known.values().map(|known| known.generation).collect();
        if let Some(excess) = generations.len().checked_sub(keep + 1) {
            let newest_forgotten = *generations.select_nth_unstable(excess).1;
            self.known.retain(|_, known| known.generation > newest_forgotten);
        }
    }

    pub fn identity(&self, reference: Ref) -> Option<Identity> {
        self.known.get(&reference).map(|known| known.identity)
    }
}

#[cfg(test)]
mod tests {
    use super::{
        super::{Snapshot, testing::*},
        *,
    };

    fn refs_named(snapshot: &Snapshot, name: &str) -> Vec<Ref> {
        snapshot.listed().filter(|node| node.name == name).filter_map(|node| node.reference).collect()
    }

    /// The refs of the nodes called `name`, on each of two screens in turn.
    fn across(name: &str, first: &str, second: &str) -> (Vec<Ref>, Vec<Ref>) {
        let mut refs = Refs::default();
        (refs_named(&take(&mut refs, first), name), refs_named(&take(&mut refs, second), name))
    }

    #[test]
    fn a_node_keeps_its_ref_when_it_moves_and_when_it_comes_back() {
        let mut refs = Refs::default();
        let first = take(&mut refs, "Button 'Save' clickable");
        let moved = take(&mut refs, "TextView 'Too short'\nButton 'Save' clickable");
        let other = take(&mut refs, "Button 'Delete' clickable");
        let back = take(&mut refs, "Button 'Save' clickable");
        assert_eq!(
            [refs_named(&moved, "Save"), refs_named(&back, "Save")],
            [(); 2].map(|()| refs_named(&first, "Save"))
        );
        assert_eq!(refs_named(&other, "Delete"), [Ref(3)]);
    }

    #[test]
    fn a_control_goes_with_its_row_when_rows_are_reused_in_place() {
        let rows = |names: &[&str]| {
            let row =
                |name| format!(" LinearLayout\n  TextView '{name}'\n  View\n   Button 'Edit'\n   Button 'Delete'\n");
            format!("RecyclerView\n{}", names.iter().map(row).collect::<String>())
        };
        let (before, after) = across("Delete", &rows(&["Ann", "Bob"]), &rows(&["Bob", "Cy"]));
        assert!(after[0] == before[1] && !before.contains(&after[1]));
        let (before, after) = across("Delete", &rows(&["Ann"]), &rows(&["Bob"]));
        assert_ne!(before, after);
    }

    #[test]
    fn controls_in_rows_without_containers_are_told_apart_by_their_neighbours() {
        let rows =
            |a, b| format!("View scrollable\n TextView '{a}'\n Button 'Delete'\n TextView '{b}'\n Button 'Delete'");
        let (before, after) = across("Delete", &rows("Ann", "Bob"), &rows("Cy", "Di"));
        assert!(after.iter().all(|reference| !before.contains(reference)));
    }

    #[test]
    fn the_button_of_another_dialog_is_another_button() {
        let dialog = |question| format!("View\n TextView '{question}'\n Button 'OK' #android:id/button1");
        let (before, after) = across("OK", &dialog("Save?"), &dialog("Erase everything?"));
        assert_ne!(before, after);
    }

    #[test]
    fn a_field_keeps_its_ref_when_text_replaces_its_placeholder() {
        let mut refs = Refs::default();
        let empty = take(&mut refs, "View\n EditText\n  TextView 'City'\n EditText\n  TextView 'Street'");
        let filled = take(&mut refs, "View\n EditText 'Oslo'\n EditText\n  TextView 'Street'");
        let all = |snapshot: &Snapshot| snapshot.listed().map(|node| node.reference).collect::<Vec<_>>();
        assert_eq!(all(&empty), all(&filled));
    }

    #[test]
    fn old_refs_are_forgotten_and_never_given_out_again() {
        let mut refs = Refs::default();
        for page in 0..50 {
            take(&mut refs, &(0..100).map(|row| format!("TextView '{page} {row}'\n")).collect::<String>());
        }
        assert!(refs.known.len() <= REMEMBERED + 100 && refs.identity(Ref(1)).is_none());
        assert_eq!(refs_named(&take(&mut refs, "TextView '0 0'"), "0 0"), [Ref(5001)]);
    }
}
