//! Reaching the tools that are not listed.

use crate::tools::{Json, prelude::*, toolsets};

const BEST: usize = 5;
/// Words of a query that say nothing about a tool.
const FILLERS: [&str; 12] = ["adb", "a", "an", "the", "of", "to", "on", "in", "for", "and", "device", "android"];

/// Find more tools (files, permissions, settings, performance, tests, radio...) to run with adb_call.
#[derive(Deserialize, JsonSchema)]
pub struct Tools {
    /// Words or a tool's name. Omit to list all names
    query: Option<String>,
}

impl Tool for Tools {
    const SPEC: Spec = Spec::new("adb_tools", Effect::Read).core().without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let offered: Vec<&Entry> = call.toolbox().offered().collect();
        let query = self.query.unwrap_or_default().trim().to_lowercase();
        if query.is_empty() {
            return Ok(overview(&offered));
        }
        let found = search(&offered, &query);
        if found.is_empty() {
            return Ok(Reply::new("No tool matches. Omit `query` to list every name.", json!({"tools": []})));
        }
        let (best, others) = found.split_at(found.len().min(BEST));
        let describe = |entry: &&Entry| {
            let Spec { name, effect, mildest, .. } = entry.spec;
            let asks = if mildest.needs_approval() && !call.is_from_operator() && !call.settings().allows(name) {
                ", needs approval"
            } else {
                ""
            };
            format!("{name} ({effect}{asks}): {}\n {}", entry.description(), entry.signature())
        };
        let mut lines: Vec<_> = best.iter().map(describe).collect();
        let others: Vec<_> = others.iter().take(10).map(|entry| entry.spec.name).collect();
        lines.extend((!others.is_empty()).then(|| format!("Also: {}", others.join(" "))));
        let value = |entry: &&Entry| {
            let Spec { name, effect, .. } = entry.spec;
            json!({"name": name, "effect": effect, "description": entry.description(), "schema": entry.schema()})
        };
        Ok(Reply::new(lines.join("\n"), json!({"tools": best.iter().map(value).collect::<Vec<_>>(), "also": others})))
    }
}

fn overview(offered: &[&Entry]) -> Reply {
    let mut toolsets = serde_json::Map::new();
    for entry in offered {
        let names = toolsets.entry(entry.toolset).or_insert(json!([]));
        names.as_array_mut().expect("a list").push(entry.spec.name.into());
    }
    let line = |(toolset, names): (&String, &serde_json::Value)| {
        let job = toolsets::ALL.iter().find(|it| it.name == toolset).map_or("Plugin", |it| it.job);
        let names: Vec<_> = names.as_array().into_iter().flatten().filter_map(|name| name.as_str()).collect();
        format!("{toolset} ({job}): {}", names.join(" "))
    };
    Reply::new(toolsets.iter().map(line).collect::<Vec<_>>().join("\n"), json!({"toolsets": toolsets}))
}

/// The matches, best first. A rare word counts for more than a common one, and most in a name.
fn search<'a>(offered: &[&'a Entry], query: &str) -> Vec<&'a Entry> {
    if let Some(named) = offered.iter().find(|entry| entry.spec.name == query) {
        return vec![named];
    }
    let fields = |entry: &Entry| {
        [(entry.spec.name, 4.0), (entry.toolset, 1.0), (entry.description(), 2.0), (&entry.signature(), 0.5)]
            .map(|(text, weight)| (text.to_lowercase(), weight))
    };
    let mut scored: Vec<_> = offered.iter().map(|entry| (0.0, fields(entry), *entry)).collect();
    for word in words(query).filter(|word| !FILLERS.contains(word)).take(20) {
        let stem = ["ing", "s"].iter().find_map(|end| word.strip_suffix(end)).filter(|stem| stem.len() > 2);
        let weight = |fields: &[(String, f64)]| -> f64 {
            let has_word = |text: &str| words(text).any(|it| it.starts_with(stem.unwrap_or(word)));
            fields.iter().filter(|(text, _)| has_word(text)).map(|(_, weight)| weight).sum()
        };
        let matches = scored.iter().filter(|(_, fields, _)| weight(fields) > 0.0).count().max(1);
        let rarity = (1.0 + offered.len() as f64 / matches as f64).ln();
        scored.iter_mut().for_each(|(score, fields, _)| *score += rarity * weight(fields).sqrt());
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let threshold = scored.first().map_or(0.0, |(best, ..)| best / 2.0);
    scored.into_iter().take_while(|(score, ..)| *score > threshold).map(|(.., entry)| entry).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// Run any tool that adb_tools finds.
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
pub struct CallTool {
    tool: String,
    arguments: Option<Json>,
}

impl Tool for CallTool {
    const SPEC: Spec = Spec::new("adb_call", Effect::HostExec).or_just(Effect::Read).core();

    async fn run(self, _: &Call) -> Result<Reply> {
        unreachable!("`Caller::prepare` puts the inner tool in its place")
    }
}
