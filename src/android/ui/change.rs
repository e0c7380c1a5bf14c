//! What differs between two snapshots.

use std::{collections::HashMap, fmt, sync::Arc};

use serde::Serialize;

use super::{Node, Snapshot};

/// What became of the screen. It prints `+` for nodes that came, `~` for changed ones and `-` for those gone.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Change {
    /// Everything is as it was.
    None,
    /// The tree is as it was, but [lacks some content](Snapshot::may_be_incomplete), which may have changed.
    NoneInTree,
    /// Most of the screen is new.
    Screen(Arc<Snapshot>),
    /// Part of it differs. If all of these are empty, nodes have only moved.
    Part {
        /// The snapshot's heading, if that changed.
        heading: Option<String>,
        /// New nodes.
        came: Vec<Node>,
        /// Nodes with another state or content, as they are now.
        changed: Vec<Node>,
        /// Nodes that left.
        went: Vec<Node>,
    },
}

impl Change {
    /// Compares `now` with what was known `before`.
    pub fn between(before: Option<&Snapshot>, now: &Arc<Snapshot>) -> Self {
        let Some(before) = before else { return Self::Screen(now.clone()) };
        let mut earlier: HashMap<_, _> = before.listed().map(|node| (node.reference, node)).collect();
        let (mut came, mut changed, mut moved) = (Vec::new(), Vec::new(), false);
        for node in now.listed() {
            match earlier.remove(&node.reference) {
                None => came.push(node.clone()),
                Some(was) if was.to_string() != node.to_string() => changed.push(node.clone()),
                Some(was) => moved |= was.bounds != node.bounds,
            }
        }
        let went: Vec<Node> = before.listed().filter(|node| earlier.contains_key(&node.reference)).cloned().collect();
        let heading = Some(now.heading()).filter(|heading| *heading != before.heading());
        let listed = now.listed().count();
        // A new control with no name of its own means nothing without the row around it.
        let unexplained = came.iter().any(|node| node.name.is_empty() && node.resource_id.is_empty());
        if came.len() * 2 > listed || went.len() > listed || unexplained {
            Self::Screen(now.clone())
        } else if heading.is_none() && came.is_empty() && changed.is_empty() && went.is_empty() && !moved {
            if now.may_be_incomplete() { Self::NoneInTree } else { Self::None }
        } else {
            Self::Part { heading, came, changed, went }
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => f.write_str("No change on the screen."),
            Self::NoneInTree => f.write_str("No change in the tree, but some content may show only in a screenshot."),
            Self::Screen(snapshot) => snapshot.fmt(f),
            Self::Part { heading, came, changed, went } => {
                let mut lines: Vec<String> = heading.iter().cloned().collect();
                lines.extend(changed.iter().map(|node| format!("~ {node}")));
                lines.extend(came.iter().map(|node| format!("+ {node}")));
                let gone: Vec<String> = went.iter().filter_map(|node| Some(node.reference?.to_string())).collect();
                lines.extend((!gone.is_empty()).then(|| format!("- {}", gone.join(" "))));
                f.write_str(&if lines.is_empty() { "The same items, moved.".into() } else { lines.join("\n") })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{super::testing::*, *};

    fn change(before: &str, now: &str) -> String {
        let mut refs = Default::default();
        let before = take(&mut refs, before);
        Change::between(Some(&before), &take(&mut refs, now).into()).to_string()
    }

    #[test]
    fn a_real_screen_that_is_read_twice_keeps_every_ref() {
        for (name, dump) in crate::corpus("uiautomator").into_iter().filter(|(name, _)| name.ends_with(".xml")) {
            let mut refs = Default::default();
            let [first, second] = [(); 2].map(|()| from_xml(&mut refs, &String::from_utf8_lossy(&dump)).unwrap());
            assert!(Change::between(Some(&first), &second.into()).to_string().starts_with("No change"), "{name}");
        }
    }

    #[test]
    fn only_what_differs_is_told() {
        let before = "TextView 'Sound'\nSwitch 'Mute' checkable\nTextView 'Loud'";
        let now = "TextView 'Sound'\nSwitch 'Mute' checkable checked\nTextView 'Silent'";
        assert_eq!(change(before, now), "~ e2 toggle \"Mute\" on\n+ e4 \"Silent\"\n- e3");
        assert_eq!(change(before, before), "No change on the screen.");
        assert_eq!(change("TextView 'A'", "TextView 'A' [0,9][9,19]"), "The same items, moved.");
        assert_eq!(change(before, "TextView 'Display'"), "Screen: a.b\ne4 \"Display\"");
    }
}
