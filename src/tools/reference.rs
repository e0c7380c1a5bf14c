//! Makes `docs/tools.md` from the catalog, and fails when that page is stale.

use std::fmt::Write;

use super::{schema, toolsets};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/tools.md");
const INTRODUCTION: &str = "\
This page is generated: `ADBWIRE_UPDATE_DOCS=1 cargo test --lib reference` rewrites it.

A server lists the **core** tools by default; `adb_tools` finds the others and `adb_call` runs them. Each is also a
command: `adbwire tool NAME --parameter VALUE`. [Security](security.md) explains the effects. A `*` marks a required
parameter, `a..b` gives bounds and `=` the default.

| Shared parameter | Meaning |
|---|---|
| `device` | A serial. By default the client's selection, then `-s` or `ANDROID_SERIAL`, then the only ready device |
| `observe` | Answer with what changed on the screen, and any crash. `false` returns as soon as the input is delivered |
| `run_in_background` | Answer with a job's id at once, for `adb_job_output`. Any call becomes a job after 45 s |
| `result_handle` | Store the whole answer as `result://TOOL/NAME`, for `result_handle_ttl` seconds (12 hours by default) |

A failure is a result with `isError`. Its text is a code that never changes, the cause, and the next step.
";
const SHARED: [&str; 5] = ["device", "observe", "run_in_background", "result_handle", "result_handle_ttl"];

fn page() -> Result<String, std::fmt::Error> {
    let catalog = toolsets::catalog();
    let mut page = format!("# The {} tools\n\n{INTRODUCTION}", catalog.len());
    for toolset in toolsets::ALL {
        writeln!(
            page,
            "\n## {}\n\n{}.\n\n| Tool | What it does | Parameters |\n|---|---|---|",
            toolset.name, toolset.job
        )?;
        for entry in catalog.iter().filter(|entry| entry.toolset == toolset.name) {
            let spec = entry.spec;
            let effect = if spec.mildest < spec.effect {
                format!("{} to {}", spec.mildest, spec.effect)
            } else {
                spec.effect.to_string()
            };
            let parameter = |(name, schema, required): (&str, &serde_json::Value, bool)| {
                if SHARED.contains(&name) {
                    return (name != "result_handle_ttl" && (name != "device" || spec.takes_device))
                        .then(|| format!("`{name}`"));
                }
                let help = schema["description"].as_str().map(|help| format!(": {}", prose(help))).unwrap_or_default();
                Some(format!(
                    "`{name}{} {}`{help}",
                    if required { "*" } else { "" },
                    schema::form(schema).replace('|', "/")
                ))
            };
            let parameters: Vec<_> = schema::parameters(entry.schema()).filter_map(parameter).collect();
            let (core, job) = (if spec.is_core { ", **core**" } else { "" }, prose(entry.description()));
            writeln!(page, "| `{}`<br>{effect}{core} | {job} | {} |", spec.name, parameters.join("<br>"))?;
        }
    }
    Ok(page)
}

fn prose(text: &str) -> String {
    text.replace('|', "\\|").replace('<', "&lt;")
}

#[test]
fn the_tool_reference_is_current() {
    let page = page().unwrap();
    if std::env::var_os("ADBWIRE_UPDATE_DOCS").is_some() {
        std::fs::write(PAGE, &page).unwrap();
    }
    let is_current = std::fs::read_to_string(PAGE).unwrap().lines().eq(page.lines());
    assert!(is_current, "docs/tools.md is stale: run `ADBWIRE_UPDATE_DOCS=1 cargo test --lib reference`");
}
