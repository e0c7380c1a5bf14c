//! Finding nodes by their text, id, class and state.

use std::{collections::BTreeSet, fmt};

use serde::Serialize;

use super::{Node, Snapshot};
use crate::{Error, Result};

/// Conditions that a node must all meet. Strings match as substrings, whatever their case, unless `exact`.
///
/// A label inside a control stands for that control, so a row is found by its title.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Selector {
    /// Its text, or any other label that a snapshot shows for it.
    pub text: Option<String>,
    /// Its resource id, with or without the package.
    pub resource_id: Option<String>,
    /// Its description for screen readers.
    pub content_desc: Option<String>,
    /// Its class, with or without the package.
    pub class_name: Option<String>,
    /// Whether it has the focus.
    pub focused: Option<bool>,
    /// Whether it is enabled.
    pub enabled: Option<bool>,
    /// Whether it, or the switch in it, is on.
    pub checked: Option<bool>,
    /// Whether it is selected.
    pub selected: Option<bool>,
    /// Whether it takes taps.
    pub clickable: Option<bool>,
    /// Whether it scrolls.
    pub scrollable: Option<bool>,
    /// Strings must be equal.
    pub exact: bool,
}

impl Selector {
    /// Nodes that show `text`.
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: Some(text.into()), ..Self::default() }
    }

    /// Nodes whose resource id holds `id`.
    pub fn id(id: impl Into<String>) -> Self {
        Self { resource_id: Some(id.into()), ..Self::default() }
    }

    /// Demands equal strings.
    pub fn exact(self) -> Self {
        Self { exact: true, ..self }
    }

    pub(crate) fn is_empty(&self) -> bool {
        *self == Self { exact: self.exact, ..Self::default() }
    }

    /// Refuses a selector that would match everything.
    pub(crate) fn check(&self) -> Result<()> {
        let strings = [&self.text, &self.resource_id, &self.content_desc, &self.class_name];
        if self.is_empty() || !self.exact && strings.iter().any(|string| string.as_deref() == Some("")) {
            return Err(Error::invalid("the selector is empty, so it would match anything")
                .with_hint("give text, resourceId, contentDesc, className or a state"));
        }
        Ok(())
    }

    fn matches_strings(&self, node: &Node, equal: impl Fn(&str, &str) -> bool) -> bool {
        let holds = |wanted: &Option<String>, found: &[&str]| {
            wanted.as_ref().is_none_or(|wanted| found.iter().any(|found| equal(found, wanted)))
        };
        let labels = [&node.content_desc, &node.hint, &node.name].map(String::as_str);
        let texts: Vec<&str> = labels.into_iter().filter(|label| !label.is_empty()).chain([&*node.text]).collect();
        holds(&self.text, &texts)
            && holds(&self.content_desc, &[&node.content_desc])
            && holds(&self.resource_id, &[&node.resource_id, node.short_id()])
            && holds(&self.class_name, &[&node.class_name, node.class_name.rsplit('.').next().unwrap_or_default()])
    }

    fn matches_states(&self, node: &Node, inside: &[Node]) -> bool {
        let holds = |wanted: Option<bool>, found: bool| wanted.is_none_or(|wanted| wanted == found);
        let checked = || node.checked.or_else(|| inside.iter().find_map(|it| it.checked).filter(|_| node.clickable));
        holds(self.focused, node.focused)
            && holds(self.enabled, node.enabled)
            && holds(self.selected, node.selected)
            && holds(self.clickable, node.clickable)
            && holds(self.scrollable, node.scrollable)
            && (self.checked.is_none() || self.checked == checked())
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fields = serde_json::to_value(self).map_err(|_| fmt::Error)?;
        let given = fields.as_object().into_iter().flatten().filter(|(key, value)| !value.is_null() && *key != "exact");
        f.write_str(&given.map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(" "))
    }
}

impl Snapshot {
    /// Every match, in the order of the snapshot.
    pub fn find_all(&self, selector: &Selector) -> Vec<&Node> {
        if selector.exact {
            return self.matching(selector, |found, wanted| found == wanted);
        }
        self.matching(selector, |found, wanted| found.to_lowercase().contains(&wanted.to_lowercase()))
    }

    /// The matches to act on: whole strings win over parts, and a control over the heading that repeats it.
    pub fn find_best(&self, selector: &Selector) -> Vec<&Node> {
        let mut best = match selector.exact {
            true => Vec::new(),
            false => self.matching(selector, |found, wanted| found.to_lowercase() == wanted.to_lowercase()),
        };
        if best.is_empty() {
            best = self.find_all(selector);
        }
        if best.iter().any(|node| node.is_control()) {
            best.retain(|node| node.is_control());
        }
        best
    }

    /// The few listed nodes whose words are most like those of `selector`.
    pub fn closest(&self, selector: &Selector) -> Vec<&Node> {
        let pairs = |text: String| {
            let letters: Vec<char> = text.to_lowercase().chars().collect();
            letters.windows(2).map(|pair| (pair[0], pair[1])).collect::<BTreeSet<_>>()
        };
        let strings = [&selector.text, &selector.content_desc, &selector.resource_id];
        let wanted = pairs(strings.into_iter().flatten().cloned().collect());
        let shared = |node: &Node| {
            pairs(format!("{}{}{}", node.name, node.value(), node.short_id())).intersection(&wanted).count()
        };
        let mut scored: Vec<_> = self.listed().map(|node| (shared(node), node)).collect();
        scored.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
        scored.into_iter().take_while(|(score, _)| score * 3 >= wanted.len()).take(5).map(|(_, node)| node).collect()
    }

    fn matching(&self, selector: &Selector, equal: fn(&str, &str) -> bool) -> Vec<&Node> {
        let nodes = self.nodes();
        let found = nodes.iter().enumerate().filter(|(_, node)| selector.matches_strings(node, equal));
        let owners: BTreeSet<usize> = found.map(|(at, node)| node.place.owner.unwrap_or(at)).collect();
        let in_state = owners.into_iter().filter(|at| selector.matches_states(&nodes[*at], self.inside(*at)));
        in_state.map(|at| &nodes[at]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::{super::testing::screen, *};

    const SCREEN: &str = "TextView 'Save'
Button 'Save draft' clickable
Button 'SAVE' clickable #a.b:id/save
View clickable
 TextView 'Wi-Fi'
 TextView 'Wi-Fi at home'
 Switch checkable checked";

    fn names(nodes: Vec<&Node>) -> Vec<&str> {
        nodes.into_iter().map(|node| &*node.name).collect()
    }

    #[test]
    fn a_whole_match_on_a_control_wins() {
        let snapshot = screen(SCREEN);
        assert_eq!(names(snapshot.find_all(&Selector::text("save"))), ["Save", "Save draft", "SAVE"]);
        assert_eq!(names(snapshot.find_best(&Selector::text("Save"))), ["SAVE"]);
        assert_eq!(names(snapshot.find_all(&Selector::text("Save").exact())), ["Save"]);
        assert_eq!(names(snapshot.find_all(&Selector::id("save").exact())), ["SAVE"]);
    }

    #[test]
    fn a_row_is_found_once_by_its_labels_and_has_the_state_of_its_switch() {
        let snapshot = screen(SCREEN);
        let row = |checked| Selector { checked: Some(checked), clickable: Some(true), ..Selector::text("wi-fi") };
        assert_eq!(names(snapshot.find_all(&row(true))), ["Wi-Fi | Wi-Fi at home"]);
        assert!(snapshot.find_all(&row(false)).is_empty());
    }

    #[test]
    fn near_misses_are_offered() {
        assert_eq!(names(screen(SCREEN).closest(&Selector::text("Save draught")))[0], "Save draft");
    }

    #[test]
    fn a_selector_for_anything_is_refused() {
        assert!(Selector::default().check().is_err() && Selector::text("").check().is_err());
    }
}
