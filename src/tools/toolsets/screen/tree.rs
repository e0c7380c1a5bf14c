//! Reading the UI tree.

use super::Criteria;
use crate::{counted, tools::prelude::*};

/// Read the screen: a line for each element, starting with its ref (e7), which the input tools take.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UiDump {
    #[serde(default)]
    clickable_only: bool,
    /// tsv adds coordinates
    #[serde(default)]
    format: Format,
    /// Read anew even if no pixel changed
    #[serde(default)]
    fresh: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    #[default]
    Text,
    Tsv,
    Xml,
}

impl Tool for UiDump {
    const SPEC: Spec = Spec::new("adb_ui_dump", Effect::Read).core();

    async fn run(self, call: &Call) -> Result<Reply> {
        let ui = call.device().await?.ui();
        let snapshot = if self.fresh { ui.dump().await? } else { ui.snapshot().await? };
        let text = match self.format {
            Format::Text => snapshot.to_text(self.clickable_only),
            Format::Tsv => format!("{}\n{}", snapshot.heading(), snapshot.to_tsv(self.clickable_only)),
            Format::Xml => {
                // A long answer is cut at a line's end, and the device writes one line.
                let text = format!("{}\n{}", snapshot.heading(), snapshot.xml().replace("><node ", ">\n<node "));
                return Ok(Reply::new(text, json!({"xml": snapshot.xml()})));
            }
        };
        call.shows(Some(&snapshot)).await?;
        Ok(Reply::new(text, snapshot))
    }
}

/// Find every element that matches, with its ref, bounds, centre and states.
#[derive(Deserialize, JsonSchema)]
pub struct UiFind {
    #[serde(flatten)]
    criteria: Criteria,
}

impl Tool for UiFind {
    const SPEC: Spec = Spec::new("adb_ui_find", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let selector = self.criteria.selector()?;
        let snapshot = call.device().await?.ui().snapshot().await?;
        let nodes = snapshot.find_all(&selector);
        let mut text = format!("Found {} for {selector}. {}", counted(nodes.len(), "element"), snapshot.heading());
        text.extend(nodes.iter().map(|node| format!("\n{node} at {} in {}", node.center(), node.bounds)));
        Ok(Reply::new(text, json!({"count": nodes.len(), "nodes": nodes})))
    }
}
