//! The XML of `uiautomator dump`, as a list of nodes in document order.

use quick_xml::{
    Reader, XmlVersion,
    events::{BytesStart, Event},
};
use serde::Serialize;

use super::{Ref, Role};
use crate::android::{Bounds, Point};

const MOST_NODES: usize = 20_000;
const DEEPEST: usize = 256;
/// What Android shows for each character of a password.
pub(super) const MASK: char = '•';

/// One view on the screen. It prints as its line in a snapshot.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Node {
    /// Its handle, if the snapshot lists it. Layout wrappers and the labels inside a control have none.
    #[serde(rename = "ref")]
    pub reference: Option<Ref>,
    /// What kind of thing it is.
    pub role: Role,
    /// What it is called, by its own labels and those of its children. A field's content is not part of it.
    pub name: String,
    /// Its own text. For an empty field this may be the hint.
    pub text: String,
    /// Its description for screen readers.
    pub content_desc: String,
    /// What a field shows while it is empty, from Android 15.
    pub hint: String,
    /// Such as `com.example:id/submit`.
    pub resource_id: String,
    /// Such as `android.widget.Button`.
    pub class_name: String,
    /// The app that draws it.
    pub package: String,
    /// Where it is.
    pub bounds: Bounds,
    /// Whether it is on, for something that can be checked.
    pub checked: Option<bool>,
    /// Whether it takes taps.
    pub clickable: bool,
    /// Whether it takes long presses.
    pub long_clickable: bool,
    /// Whether it reacts at present.
    pub enabled: bool,
    /// Whether it can take the focus.
    pub focusable: bool,
    /// Whether keys go to it.
    pub focused: bool,
    /// Whether it has more content than it shows.
    pub scrollable: bool,
    /// Whether it hides its text.
    pub password: bool,
    /// Whether it is the chosen tab or item.
    pub selected: bool,
    #[serde(skip)]
    pub(super) place: Place,
}

/// Where a node stands in the list of all nodes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(super) struct Place {
    pub parent: Option<usize>,
    /// The index after its last descendant.
    pub end: usize,
    /// The listed node that stands for it, which may be itself.
    pub owner: Option<usize>,
    /// The number of listed nodes around it.
    pub depth: usize,
}

impl Node {
    /// The middle of its bounds.
    pub fn center(&self) -> Point {
        self.bounds.center()
    }

    /// Whether text can be typed into it.
    pub fn is_editable(&self) -> bool {
        self.password || self.class_is(&["EditText", "AutoCompleteTextView", "SearchAutoComplete"])
    }

    /// The resource id without its package.
    pub fn short_id(&self) -> &str {
        self.resource_id.split_once(":id/").map_or(&self.resource_id, |(_, id)| id)
    }

    /// What a field holds, which is empty while it is known to show only its hint.
    pub fn value(&self) -> &str {
        if self.is_editable() && self.text != self.hint { &self.text } else { "" }
    }

    pub(super) fn class_is(&self, endings: &[&str]) -> bool {
        endings.iter().any(|ending| self.class_name.ends_with(ending))
    }

    fn read(element: &BytesStart) -> Result<Self, quick_xml::Error> {
        let mut node = Self { enabled: true, ..Self::default() };
        let (mut checkable, mut checked) = (false, false);
        for attribute in element.attributes().with_checks(false) {
            let attribute = attribute?;
            let value = attribute.normalized_value(XmlVersion::Explicit1_0)?;
            let on = value == "true";
            match attribute.key.0 {
                "text" => node.text = value.into(),
                "content-desc" => node.content_desc = value.into(),
                "hint" => node.hint = value.into(),
                "resource-id" => node.resource_id = value.into(),
                "class" => node.class_name = value.into(),
                "package" => node.package = value.into(),
                "bounds" => node.bounds = Bounds::parse(&value).unwrap_or_default(),
                "checkable" => checkable = on,
                "checked" => checked = on,
                "clickable" => node.clickable = on,
                "long-clickable" => node.long_clickable = on,
                "enabled" => node.enabled = on,
                "focusable" => node.focusable = on,
                "focused" => node.focused = on,
                "scrollable" => node.scrollable = on,
                "password" => node.password = on,
                "selected" => node.selected = on,
                _ => {}
            }
        }
        node.checked = (checkable || checked).then_some(checked);
        if node.password && node.text.contains(MASK) {
            // The character typed last stays readable for a moment.
            node.text = node.text.chars().map(|_| MASK).collect();
        }
        Ok(node)
    }
}

/// A parsed dump.
#[derive(Debug, Clone)]
pub(super) struct Tree {
    pub xml: String,
    pub rotation: Option<u8>,
    pub nodes: Vec<Node>,
}

impl Tree {
    /// Finds the hierarchy in `output`, whatever a vendor printed around it. `Ok(None)` if there is none.
    pub fn find(output: &str) -> Result<Option<Self>, String> {
        const END: &str = "</hierarchy>";
        let span = output.find("<hierarchy").zip(output.rfind(END));
        let Some(xml) = span.and_then(|(start, end)| output.get(start..end + END.len())) else { return Ok(None) };
        let tree = Self::parse(xml).map_err(|error| format!("the dump cannot be read: {error}"))?;
        Ok(Some(tree).filter(|tree| !tree.nodes.is_empty()))
    }

    fn parse(xml: &str) -> Result<Self, Box<dyn std::error::Error>> {
        let mut tree = Self { xml: xml.into(), rotation: None, nodes: Vec::new() };
        let mut reader = Reader::from_str(xml);
        let mut open = Vec::new();
        loop {
            let event = reader.read_event()?;
            match &event {
                Event::Start(root) if root.name().0 == "hierarchy" => {
                    tree.rotation = root.try_get_attribute("rotation")?.and_then(|turns| turns.value.parse().ok());
                }
                Event::Start(element) | Event::Empty(element) => {
                    if tree.nodes.len() == MOST_NODES || open.len() == DEEPEST {
                        return Err(format!("it has over {MOST_NODES} nodes or {DEEPEST} levels").into());
                    }
                    let place = Place { parent: open.last().copied(), ..Place::default() };
                    open.push(tree.nodes.len());
                    tree.nodes.push(Node { place, ..Node::read(element)? });
                }
                Event::Eof if open.is_empty() => return Ok(tree),
                Event::Eof => return Err("it ends inside a node".into()),
                _ => {}
            }
            if matches!(event, Event::End(_) | Event::Empty(_))
                && let Some(closed) = open.pop()
            {
                tree.nodes[closed].place.end = tree.nodes.len();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn entities_single_quotes_and_negative_bounds_are_read_among_vendor_noise() {
        let output = r#"java.io.FileNotFoundException<?xml version='1.0' ?><hierarchy rotation="1">
            <node text='say "ERROR"&#10;&#128266; &amp;' bounds="[-5,0][10,20]" new="x"/></hierarchy>UI hierchary"#;
        let tree = Tree::find(output).unwrap().unwrap();
        assert_eq!((tree.rotation, &*tree.nodes[0].text), (Some(1), "say \"ERROR\"\n🔊 &"));
        assert_eq!(tree.nodes[0].bounds, Bounds { left: -5, top: 0, right: 10, bottom: 20 });
    }

    #[test]
    fn a_missing_empty_or_cut_hierarchy_is_no_tree() {
        for output in ["ERROR: could not get idle state.", "<hierarchy></hierarchy>", "<hierarchy><node text=\"a"] {
            assert!(Tree::find(output).unwrap().is_none());
        }
    }

    #[test]
    fn a_node_that_swallows_the_closing_tag_is_refused() {
        assert!(
            Tree::find("<hierarchy><node><node text='a' b='c'</hierarchy>").unwrap_err().contains("cannot be read")
        );
        assert!(Tree::find("<hierarchy><node><node</hierarchy>").unwrap_err().contains("ends inside a node"));
    }

    #[test]
    fn the_readable_end_of_a_password_is_masked() {
        let tree = Tree::find(r#"<hierarchy><node password="true" text="•••x"/></hierarchy>"#).unwrap().unwrap();
        assert_eq!(tree.nodes[0].text, "••••");
    }

    #[test]
    fn endless_nesting_is_refused() {
        assert!(Tree::find(&format!("<hierarchy>{}</hierarchy>", "<node>".repeat(300))).unwrap_err().contains("256"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn any_text_survives_escaping(text in "\\PC*", noise in "[<>/\"= a-e&#;]*") {
            let xml = format!("<hierarchy><node text=\"{}\"/></hierarchy>", quick_xml::escape::escape(&text));
            prop_assert_eq!(&Tree::find(&xml).unwrap().unwrap().nodes[0].text, &text);
            let _ = Tree::find(&format!("<hierarchy>{noise}</hierarchy>"));
        }
    }
}
