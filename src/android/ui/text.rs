//! The text forms of a snapshot.

use std::fmt::{self, Write};

use super::{Node, Role, Snapshot};
use crate::quoted::Quoted;

/// Siblings print a shared start once if there are this many of them and it is this long.
const FEWEST_SHARING: usize = 3;
const SHORTEST_SHARED: usize = 16;

impl Node {
    /// Whether it can be acted on, rather than only read.
    pub fn is_control(&self) -> bool {
        !matches!(self.role, Role::Layout | Role::Text | Role::Progress)
    }

    /// Its ref, role and name, without its content or states.
    pub fn title(&self) -> String {
        self.title_words(0).join(" ")
    }

    fn title_words(&self, shared: usize) -> Vec<String> {
        let mut words: Vec<String> = self.reference.iter().map(ToString::to_string).collect();
        if self.role != Role::Text {
            words.push(self.role.to_string());
        }
        if !self.name.is_empty() {
            words.push(Quoted(&self.name[shared..]).to_string());
        } else if !self.resource_id.is_empty() {
            words.push(format!("#{}", self.short_id().replace(' ', "_").escape_debug()));
        }
        words
    }

    /// Its line, without the first `shared` bytes of its name.
    fn write_line(&self, f: &mut impl Write, shared: usize) -> fmt::Result {
        let mut words = self.title_words(shared);
        if !self.value().is_empty() {
            words.push(format!("={}", Quoted(self.value())));
        }
        let states = [
            (self.checked == Some(true), "on"),
            (self.checked == Some(false), "off"),
            (self.selected, "selected"),
            (self.focused, "focused"),
            (!self.enabled, "disabled"),
        ];
        words.extend(states.iter().filter(|(holds, _)| *holds).map(|(_, word)| word.to_string()));
        f.write_str(&words.join(" "))
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_line(f, 0)
    }
}

impl Snapshot {
    /// The first line of the text form: what is in front, and anything that limits the tree.
    pub fn heading(&self) -> String {
        let window = self.window();
        let focus = window.focus.as_ref();
        let title = match (self.other_app_in_front(), focus) {
            (None, Some(focus)) if focus.app().is_some() => focus.short_title(),
            (None, Some(focus)) => format!("{} ({})", self.package(), focus.title),
            _ => self.package().into(),
        };
        let mut heading = format!("Screen: {}", title.escape_debug());
        if let Some(app) = self.other_app_in_front() {
            let _ = write!(heading, ", but {} is in front: this tree may be out of date", app.escape_debug());
        }
        let notes = [
            (focus.is_some_and(|focus| focus.is_dialog), ", dialog"),
            (window.locked == Some(true), ", locked"),
            (window.keyboard.is_some(), ", keyboard up"),
            (self.may_be_incomplete(), ", some content may show only in a screenshot"),
        ];
        heading.extend(notes.iter().filter(|(holds, _)| *holds).map(|(_, note)| *note));
        heading
    }

    /// The text form, of controls alone if `controls_only`.
    pub fn to_text(&self, controls_only: bool) -> String {
        let nodes: Vec<&Node> = self.listed().filter(|node| node.is_control() || !controls_only).collect();
        let mut text = self.heading();
        let mut rest = &nodes[..];
        while let Some(first) = rest.first() {
            let (count, shared) = sharing(rest);
            let mut indent = " ".repeat(first.place.depth);
            if shared > 0 {
                let _ = write!(text, "\n{indent}each starts {}:", Quoted(&first.name[..shared]));
                indent.push(' ');
            }
            for node in &rest[..count] {
                let _ = write!(text, "\n{indent}").and_then(|()| node.write_line(&mut text, shared));
            }
            rest = &rest[count..];
        }
        text
    }

    /// A table with a header row, of controls alone if `controls_only`.
    pub fn to_tsv(&self, controls_only: bool) -> String {
        let mut table = String::from("ref\ttext\tresource_id\tcontent_desc\tcenter_x\tcenter_y\tclickable\tscrollable");
        for node in self.listed().filter(|node| node.is_control() || !controls_only) {
            let text = if node.is_editable() || node.name == node.content_desc { &node.text } else { &node.name };
            let cells = [text, &node.resource_id, &node.content_desc].map(|cell| cell.replace(char::is_control, " "));
            let (reference, center) = (node.reference.map(|it| it.to_string()).unwrap_or_default(), node.center());
            let (cells, flags) = (cells.join("\t"), format!("{}\t{}", node.clickable, node.scrollable));
            let _ = write!(table, "\n{reference}\t{cells}\t{}\t{}\t{flags}", center.x, center.y);
        }
        table
    }
}

impl fmt::Display for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_text(false))
    }
}

/// How many nodes at the front of `nodes` print together, and how many bytes of whole words their names share.
fn sharing(nodes: &[&Node]) -> (usize, usize) {
    let first = nodes[0];
    let (mut count, mut shared) = (1, first.name.len());
    for node in nodes[1..].iter().take_while(|node| node.place.depth == first.place.depth) {
        let equal = first.name.bytes().zip(node.name.bytes()).take(shared).take_while(|(a, b)| a == b).count();
        match first.name.as_bytes()[..equal].iter().rposition(|byte| *byte == b' ') {
            Some(space) if space + 1 >= SHORTEST_SHARED => (count, shared) = (count + 1, space + 1),
            _ => break,
        }
    }
    if count >= FEWEST_SHARING { (count, shared) } else { (1, 0) }
}

#[cfg(test)]
mod tests {
    use super::{super::testing::*, Quoted};

    #[test]
    fn controls_are_listed_with_their_states_whether_or_not_they_have_labels() {
        let snapshot = screen(
            "FrameLayout focusable
 TextView 'Settings'
 RecyclerView scrollable #a.b:id/rows
  LinearLayout clickable
   TextView 'Wi-Fi'
   TextView 'Home network'
   Switch 'ON' checkable checked
  ViewGroup clickable
  RadioButton checkable !enabled
 EditText focused #a.b:id/query
 EditText '•••' password
 View focusable selected
  TextView 'Home'",
        );
        let expected = r#"Screen: a.b
e1 "Settings"
e2 list #rows
 e3 button "Wi-Fi | Home network"
  e4 toggle on
 e5 button
 e6 radio off disabled
e7 field #query focused
e8 password ="•••"
e9 item "Home" selected"#;
        assert_eq!(snapshot.to_string(), expected);
        assert!(!snapshot.to_text(true).contains("Settings"));
    }

    #[test]
    fn a_long_shared_start_prints_once() {
        let snapshot =
            screen(&["one", "two", "three"].map(|end| format!("View 'A marker on the map, {end}'\n")).concat());
        let expected = "Screen: a.b\neach starts \"A marker on the map, \":\n e1 \"one\"\n e2 \"two\"\n e3 \"three\"";
        assert_eq!(snapshot.to_string(), expected);
    }

    #[test]
    fn screen_text_cannot_forge_a_line_or_a_cell() {
        let snapshot = screen("TextView 'a&quot;&#10;e9 button&#9;x'");
        assert_eq!(snapshot.to_string(), "Screen: a.b\ne1 \"a\\\"\\ne9 button\\tx\"");
        assert!(snapshot.to_tsv(false).ends_with("\ne1\ta\" e9 button x\t\t\t250\t50\tfalse\tfalse"));
    }

    #[test]
    fn real_screens_are_small_and_keep_all_that_can_be_read_or_acted_on() {
        let dumps = crate::corpus("uiautomator").into_iter().filter(|(name, _)| !name.ends_with('g'));
        for (name, bytes) in dumps {
            let Some(snapshot) = from_xml(&mut Default::default(), &String::from_utf8_lossy(&bytes)) else {
                assert_eq!(name, "miui-devtty-error-only.txt");
                continue;
            };
            let (text, nodes) = (snapshot.to_string(), snapshot.nodes());
            let expected = crate::expected("uiautomator", &name);
            let counts = [nodes.len(), nodes.iter().filter(|node| node.clickable).count()];
            assert_eq!(
                counts,
                ["node_count", "clickable_count"].map(|it| expected[it].parse::<usize>().unwrap()),
                "{name}"
            );
            assert_eq!(nodes[0].package, expected["root_package"], "{name}");
            assert_eq!(Some(nodes[0].bounds), crate::android::Bounds::parse(&expected["root_bounds"]), "{name}");
            for node in nodes {
                let acts = node.clickable || node.long_clickable || node.scrollable || node.checked.is_some();
                assert!(!acts || node.reference.is_some(), "{name}: {node:?}");
                assert!(node.reference.is_none_or(|reference| text.contains(&format!("{reference} "))));
                for label in node.labels() {
                    assert!(snapshot.nodes()[node.place.owner.unwrap()].name.contains(label), "{name}: {label}");
                    // A shared start is printed apart from the rest, so words are looked for.
                    for word in label.split_whitespace() {
                        assert!(text.contains(Quoted(word).to_string().trim_matches('"')), "{name}: {word}");
                    }
                }
            }
            println!("{name}: {} bytes of {}", text.len(), bytes.len());
            assert!(name != "zillow-map-compose.xml" || text.len() < 2900, "{} bytes", text.len());
        }
    }
}
