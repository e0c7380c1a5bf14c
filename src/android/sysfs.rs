//! Many small kernel files in one command.

use std::collections::BTreeMap;

use crate::{Command, Device, Result};

/// The first line of each file of one folder, by its path inside the folder.
#[derive(Debug, Default)]
pub(crate) struct Node(BTreeMap<String, String>);

impl Node {
    pub fn text(&self, file: &str) -> Option<&str> {
        self.0.get(file).map(String::as_str)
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
        let mut nodes = BTreeMap::<_, Node>::new();
        for line in output.text().lines() {
            let Some((path, value)) = line.split_once(':') else { continue };
            let Some((folder, file)) = path.split_once('/').filter(|(folder, _)| !folder.is_empty()) else { continue };
            nodes
                .entry((folder.len(), folder.to_owned()))
                .or_default()
                .0
                .entry(file.into())
                .or_insert(value.trim().into());
        }
        Ok(nodes.into_iter().map(|((_, folder), node)| (folder, node)).collect())
    }
}
