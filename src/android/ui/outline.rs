//! Which nodes a snapshot lists, and what each is called.

use std::fmt;

use serde::Serialize;

use super::Node;

/// A tappable container with controls in it and more labels than this is a page, not a row.
const MOST_LABELS_IN_A_ROW: usize = 4;
/// The same for one that holds only labels.
const MOST_LABELS_IN_A_CARD: usize = 8;

/// What kind of thing a node is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Role {
    /// A layout or a picture with nothing to read.
    #[default]
    Layout,
    /// Something to read.
    Text,
    /// Something that takes the focus or a long press, but no tap.
    Item,
    /// Anything that takes a tap and is none of the kinds below.
    Button,
    /// A text field.
    Field,
    /// A text field that hides its content.
    Password,
    /// A switch or a check box.
    Toggle,
    /// One choice of several.
    Radio,
    /// A slider.
    Slider,
    /// A progress bar or spinner.
    Progress,
    /// Something that scrolls.
    List,
    /// A web page.
    Web,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Node {
    /// Its own text and description. A field's content and a switch's "ON" are states, not labels.
    pub(super) fn labels(&self) -> impl Iterator<Item = &str> {
        let shows_state =
            self.checked.is_some() && ["on", "off"].iter().any(|word| self.text.eq_ignore_ascii_case(word));
        let text = if self.is_editable() || shows_state { &self.hint } else { &self.text };
        [text.trim(), self.content_desc.trim()].into_iter().filter(|label| !label.is_empty())
    }

    fn role_among(&self, holds_controls: bool, labelled: bool) -> Role {
        match self {
            _ if self.password => Role::Password,
            _ if self.is_editable() => Role::Field,
            _ if self.checked.is_some() && self.class_is(&["RadioButton"]) => Role::Radio,
            _ if self.checked.is_some() => Role::Toggle,
            _ if self.class_is(&["SeekBar", "RatingBar"]) => Role::Slider,
            _ if self.class_is(&["ProgressBar"]) => Role::Progress,
            _ if self.class_is(&["WebView"]) => Role::Web,
            // Flutter marks rows as scrollable too.
            _ if self.scrollable && !(labelled && self.clickable) => Role::List,
            // Compose puts an empty, inert Button inside each real one.
            _ if self.clickable || labelled && self.class_is(&["Button"]) => Role::Button,
            _ if self.long_clickable || self.focused => Role::Item,
            _ if labelled => Role::Text,
            _ if self.focusable && !holds_controls => Role::Item,
            _ => Role::Layout,
        }
    }
}

/// Fills in each node's role, name, owner and depth.
pub(super) fn outline(nodes: &mut [Node]) {
    let mut holds_controls = vec![false; nodes.len()];
    let mut loose_labels = vec![0; nodes.len()];
    for at in (0..nodes.len()).rev() {
        let node = &mut nodes[at];
        let labelled = node.labels().next().is_some();
        node.role = node.role_among(holds_controls[at], labelled);
        let is_control = !matches!(node.role, Role::Layout | Role::Text) || node.focusable && node.role == Role::Text;
        if let Some(parent) = node.place.parent {
            holds_controls[parent] |= is_control || holds_controls[at];
            loose_labels[parent] +=
                if is_control { 0 } else { loose_labels[at] + usize::from(node.role == Role::Text) };
        }
    }

    // For each node, the control that takes its name from the labels found there.
    let mut collector: Vec<Option<usize>> = vec![None; nodes.len()];
    let mut names: Vec<Vec<String>> = vec![Vec::new(); nodes.len()];
    for at in 0..nodes.len() {
        let parent = nodes[at].place.parent;
        let inherited = parent.and_then(|parent| collector[parent]);
        let depth = parent.map_or(0, |at| nodes[at].place.depth + usize::from(nodes[at].place.owner == Some(at)));
        let node = &mut nodes[at];
        let most_labels = if holds_controls[at] { MOST_LABELS_IN_A_ROW } else { MOST_LABELS_IN_A_CARD };
        (node.place.owner, collector[at]) = match node.role {
            Role::Layout => (inherited, inherited),
            Role::Text if inherited.is_some() && !node.focusable => (inherited, inherited),
            Role::Text | Role::List | Role::Web => (Some(at), None),
            _ => (Some(at), Some(at).filter(|_| loose_labels[at] <= most_labels)),
        };
        node.place.depth = depth;
        if let Some(owner) = node.place.owner {
            node.labels().for_each(|label| add_label(&mut names[owner], label));
        }
    }
    for (node, labels) in nodes.iter_mut().zip(names) {
        node.name = labels.join(" | ");
    }
}

/// Apps often repeat a label in a description, alone or inside a longer phrase.
fn add_label(labels: &mut Vec<String>, label: &str) {
    let repeats = |long: &str, short: &str| long == short || short.len() >= 8 && long.contains(short);
    if !labels.iter().any(|known| repeats(known, label)) {
        labels.retain(|known| !repeats(label, known));
        labels.push(label.into());
    }
}
