//! Many small kernel files in one command.

use std::collections::BTreeMap;

use crate::{Command, Device, Result};

/// The lines of each file of one folder, by its path inside the folder.
#[derive(Debug, Default)]
pub(crate) struct Node(BTreeMap<String, Vec<String>>);

impl Node {
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn lines(&self, file: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.0.get(file).into_iter().flatten().map(String::as_str)
    }

    pub fn text(&self, file: &str) -> Option<&str> {
        self.lines(file).next()
    }

    pub fn number(&self, file: &str) -> Option<i64> {
        self.text(file)?.parse().ok()
    }
}

impl Device {
    /// Reads the files that `globs` match inside `parent`, by the folder that holds them: `cpu2` before `cpu10`.
    /// Files that are missing or closed to the shell are left out.
    pub(crate) async fn sysfs(&self, parent: &str, globs: &'static str) -> Result<Vec<(String, Node)>> {
        let read = crate::command!("cd", parent).and(Command::script("grep -sH .").syntax(globs));
        let output = self.repeat_if_lost(|| self.run(read.clone())).await?;
        Ok(nodes(&output.text()))
    }
}

/// Reads `grep -H`'s lines of `folder/file:text`. A folder's name may hold a colon.
pub(crate) fn nodes(listing: &str) -> Vec<(String, Node)> {
    let mut nodes = BTreeMap::<_, Node>::new();
    for (folder, rest) in listing.lines().filter_map(|line| line.split_once('/')) {
        // Complaints, which old devices mix in, have a space before their path.
        if let Some((file, text)) = rest.split_once(':').filter(|_| !folder.is_empty() && !folder.contains(": ")) {
            nodes.entry((folder.len(), folder)).or_default().0.entry(file.into()).or_default().push(text.trim().into());
        }
    }
    nodes.into_iter().map(|((_, folder), node)| (folder.into(), node)).collect()
}

#[test]
fn folders_come_in_order_whatever_their_names_hold() {
    let found = nodes("cpu10/a/b:1\ncpu2/a/b:2:3\nsoc:charger/type:USB\ngrep: cpu3/a: denied\nsh: cd: /sys/x: none\n");
    let found: Vec<_> = found.iter().map(|(name, it)| (&**name, it.text("a/b").or(it.text("type")))).collect();
    assert_eq!(found, [("cpu2", Some("2:3")), ("cpu10", Some("1")), ("soc:charger", Some("USB"))]);
}
