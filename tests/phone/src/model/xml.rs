//! The XML of `uiautomator dump`, written and read.

use std::collections::BTreeMap;

use quick_xml::events::{BytesStart, Event};

use super::{Model, Rect, View, Window};

pub(crate) const DECLARATION: &str = "<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>";

impl Model {
    /// The `<hierarchy>` element of a window. `compressed` leaves out the views that only hold others.
    pub(crate) fn hierarchy(&self, window: &Window, compressed: bool) -> String {
        let mut xml = format!("<hierarchy rotation=\"{}\">", self.rotation);
        self.write_node(&mut xml, &self.tree_of(window), 0, &window.package, compressed);
        xml + "</hierarchy>"
    }

    /// What a plain dump of this window holds.
    pub(crate) fn dump(&self, window: &Window, compressed: bool) -> String {
        window.xml.clone().unwrap_or_else(|| format!("{DECLARATION}{}", self.hierarchy(window, compressed)))
    }

    /// What `uiautomator dump --windows` holds.
    pub(crate) fn dump_windows(&self, compressed: bool) -> String {
        let window = |index, title: &str, bounds: Rect, kind, inside: String| {
            let active = kind == "APPLICATION";
            format!(
                "<window index=\"{index}\" title={} bounds=\"{bounds}\" active=\"{active}\" focused=\"{active}\" \
                 accessibility-focused=\"false\" id=\"{}\" layer=\"{}\" type=\"TYPE_{kind}\">{inside}</window>",
                quote(title),
                index + 10,
                1 - index,
            )
        };
        let empty = format!("<hierarchy rotation=\"{}\" />", self.rotation);
        let keyboard = self.keyboard().map(|bounds| window(0, "Keyboard", bounds, "INPUT_METHOD", empty));
        let tree = self.hierarchy(self.front(), compressed);
        let app = window(keyboard.is_some().into(), &self.front().package, self.tree().bounds, "APPLICATION", tree);
        format!("{DECLARATION}<displays><display id=\"0\">{}{app}</display></displays>", keyboard.unwrap_or_default())
    }

    fn write_node(&self, xml: &mut String, view: &View, index: usize, package: &str, compressed: bool) {
        let id = if view.id.is_empty() || view.id.contains(':') {
            view.id.clone()
        } else {
            format!("{package}:id/{}", view.id)
        };
        let unnamed = view.on_click.is_some() && !view.disabled && view.caption().is_none();
        *xml += &format!("<node {}index=\"{index}\"", if unnamed { "NAF=\"true\" " } else { "" });
        let texts = [&view.text, &id, &view.class, package, &view.description];
        for (name, value) in ["text", "resource-id", "class", "package", "content-desc"].into_iter().zip(texts) {
            *xml += &format!(" {name}={}", quote(value));
        }
        let flags = [
            ("checkable", view.checked.is_some()),
            ("checked", view.checked == Some(true)),
            ("clickable", view.on_click.is_some()),
            ("enabled", !view.disabled),
            ("focusable", view.focusable),
            ("focused", view.focused),
            ("scrollable", view.on_scroll.is_some()),
            ("long-clickable", view.on_long_click.is_some()),
            ("password", view.password),
            ("selected", view.selected),
        ];
        xml.extend(flags.map(|(name, value)| format!(" {name}=\"{value}\"")));
        *xml += &format!(" bounds=\"{}\"", view.bounds.within(self.bounds()));
        if self.api >= 35 {
            *xml += &format!(" drawing-order=\"{index}\" hint={}", quote(&view.hint));
        }
        let children = shown_children(view, compressed);
        *xml += if children.is_empty() { " />" } else { ">" };
        for (index, child) in children.iter().enumerate() {
            self.write_node(xml, child, index, package, compressed);
        }
        *xml += if children.is_empty() { "" } else { "</node>" };
    }
}

fn shown_children(view: &View, compressed: bool) -> Vec<&View> {
    let matters =
        |it: &View| it.focusable || it.on_scroll.is_some() || !it.text.is_empty() || !it.description.is_empty();
    let shown = |child| if !compressed || matters(child) { vec![child] } else { shown_children(child, true) };
    view.children.iter().flat_map(shown).collect()
}

/// An attribute value as Android's serializer writes it.
fn quote(value: &str) -> String {
    let mark = if value.contains('"') { '\'' } else { '"' };
    let escape = |c: char| match c {
        '&' => "&amp;".into(),
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        '\'' if mark == c => "&apos;".into(),
        '\t' | '\n' | '\r' | '\u{10000}'.. => format!("&#{};", c as u32),
        _ if c.is_control() && c != '\u{85}' => ".".into(),
        _ => c.to_string(),
    };
    format!("{mark}{}{mark}", value.chars().map(escape).collect::<String>())
}

/// The package and the views of a dump, as far as it is well-formed.
pub(super) fn parse(xml: &str) -> (String, View) {
    let mut reader = quick_xml::Reader::from_str(xml);
    let (mut package, mut open) = (None, vec![View::default()]);
    loop {
        let event = match reader.read_event() {
            Ok(Event::Eof) | Err(_) => break,
            Ok(event) => event,
        };
        if let Event::Start(tag) | Event::Empty(tag) = &event {
            open.push(read_node(tag, &mut package));
        }
        if let Event::End(_) | Event::Empty(_) = event {
            let view = open.pop().expect("every end has its start");
            open.last_mut().expect("the root stays").children.push(view);
        }
    }
    (package.unwrap_or_else(|| "com.example.shown".into()), open.swap_remove(0))
}

fn read_node(tag: &BytesStart, package: &mut Option<String>) -> View {
    let attributes: BTreeMap<String, String> = (tag.attributes().flatten())
        .filter_map(|it| Some((it.key.0.into(), it.normalized_value(quick_xml::XmlVersion::Implicit1_0).ok()?.into())))
        .collect();
    let text = |name| attributes.get(name).map_or("", String::as_str);
    let flag = |name| text(name) == "true";
    *package = package.take().or_else(|| attributes.get("package").cloned());
    let edges: Vec<i32> = text("bounds").split(['[', ']', ',']).filter_map(|edge| edge.parse().ok()).collect();
    let bounds =
        if let [left, top, right, bottom] = edges[..] { Rect::new(left, top, right, bottom) } else { Rect::default() };
    let view =
        View::new(text("class"), bounds).id(text("resource-id")).text(text("text")).description(text("content-desc"));
    View {
        checked: flag("checkable").then(|| flag("checked")),
        disabled: text("enabled") == "false",
        focusable: flag("focusable"),
        focused: flag("focused"),
        ..if flag("clickable") { view.on_click(|_| {}) } else { view }
    }
}
