//! A run as one page, with no scripts, that links to its evidence.

use std::{fmt::Write, path::Path};

use super::{TestReport, TestResult, junit::escape};

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Test report</title>
<style>
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 70rem; margin: 2rem auto; padding: 0 1rem }
h1, h3, td { overflow-wrap: anywhere }
h1 { font-size: 1.5rem; margin-bottom: 0 }
.passed { color: light-dark(#1a7f37, #3fb950) }
.failed, .errored { color: light-dark(#cf222e, #ff7b72) }
.ignored, .skipped, small { color: gray }
pre { background: #8881; padding: .75rem; max-height: 20rem; overflow: auto }
.frames { display: flex; gap: .5rem; overflow-x: auto }
.frames img { height: 20rem; border: 1px solid #8884 }
table { width: 100%; border-collapse: collapse }
td { padding: .25rem .5rem; border-top: 1px solid #8883 }
td:not(:nth-child(2)) { width: 1%; white-space: nowrap }
</style>
"#;

/// The shards of one run as a page, failures first. It belongs in the [`Evidence`](super::Evidence) folder.
pub fn to_html(shards: &[TestReport]) -> String {
    let mut page = String::from(HEAD);
    _ = match TestReport::failure_of(shards) {
        Some(why) => writeln!(page, "<h1 class=failed>Failed: {}</h1>", escape(why.lines().next().unwrap_or_default())),
        None => writeln!(page, "<h1 class=passed>Passed</h1>"),
    };
    _ = writeln!(page, "<p>{}</p>", TestReport::totals_of(shards));
    for shard in shards {
        for test in shard.tests.iter().filter(|test| test.status.is_failure()) {
            write_failure(&mut page, test, &shard.device);
        }
    }
    for shard in shards {
        let (device, seconds) = (escape(&shard.device), shard.elapsed.as_secs_f64());
        _ = writeln!(page, "<h2>{device} <small>{seconds:.1} s {}</small></h2>", log_link(shard.log.as_deref()));
        for note in shard.problem.iter().chain(&shard.warnings) {
            _ = writeln!(page, "<pre>{}</pre>", escape(note));
        }
        page += "<table>\n";
        for TestResult { id, status, elapsed, log, .. } in &shard.tests {
            let (id, seconds, log) = (id.to_string(), elapsed.as_secs_f64(), log_link(log.as_deref()));
            _ = writeln!(page, "<tr><td class={status}>{status}<td>{}<td>{seconds:.2} s<td>{log}", escape(&id));
        }
        page += "</table>\n";
    }
    page
}

fn write_failure(page: &mut String, test: &TestResult, device: &str) {
    let (id, log) = (test.id.to_string(), log_link(test.log.as_deref()));
    _ = writeln!(page, "<h3 class=failed>{} <small>{} {log}</small></h3>", escape(&id), escape(device));
    _ = writeln!(page, "<pre>{}</pre>\n<div class=frames>", escape(test.stack.as_deref().unwrap_or_default()));
    for (frame, number) in test.frames.iter().zip(1..) {
        _ = writeln!(page, r#"<a href="{0}"><img src="{0}" alt="Frame {number}" loading=lazy></a>"#, url(frame));
    }
    *page += "</div>\n";
}

fn log_link(log: Option<&Path>) -> String {
    log.map(|log| format!(r#"<a href="{}">log</a>"#, url(log))).unwrap_or_default()
}

fn url(path: &Path) -> String {
    escape(&path.to_string_lossy().replace('\\', "/")).into()
}
