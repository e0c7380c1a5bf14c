//! Screens for unit tests, written one node a line: `Class 'text' #id flag [l,t][r,b]`, indented under its parent.

use super::{Snapshot, refs::Refs, tree::Tree};

pub fn take(refs: &mut Refs, screen: &str) -> Snapshot {
    let mut xml = String::from("<hierarchy>");
    let mut open = 0;
    for (row, line) in screen.lines().enumerate() {
        let depth = line.len() - line.trim_start().len();
        xml += &"</node>".repeat(open - depth);
        open = depth + 1;
        let parts: Vec<&str> = line.split('\'').chain([""; 2]).collect();
        let mut words = parts[0].split_whitespace().chain(parts[2].split_whitespace());
        let (class, text, top) = (words.next().unwrap(), parts[1], row * 100);
        xml += &format!(r#"<node package="a.b" class="{class}" text="{text}" bounds="[0,{top}][500,{}]""#, top + 100);
        for word in words {
            xml += &match word.as_bytes()[0] {
                b'#' => format!(r#" resource-id="{}""#, &word[1..]),
                b'[' => format!(r#" bounds="{word}""#),
                b'!' => format!(r#" {}="false""#, &word[1..]),
                _ => format!(r#" {word}="true""#),
            };
        }
        xml += ">";
    }
    from_xml(refs, &format!("{xml}{}</hierarchy>", "</node>".repeat(open))).unwrap()
}

pub fn from_xml(refs: &mut Refs, xml: &str) -> Option<Snapshot> {
    Some(Snapshot::new(Tree::find(xml).unwrap()?, Default::default(), refs))
}

pub fn screen(text: &str) -> Snapshot {
    take(&mut Refs::default(), text)
}
