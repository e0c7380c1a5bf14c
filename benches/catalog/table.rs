//! Prints each row as it is measured, then a summary, and names whatever failed or has no row.

use std::{cell::RefCell, collections::BTreeSet};

use crate::prelude::*;

/// Milliseconds, or why there are none. `None` where the interface has no such call.
pub type Cell = Option<Result<f64, String>>;

#[derive(Default)]
pub struct Times {
    pub mcp: Cell,
    /// The server's own processor time in that call, which leaves out the device and every wait.
    pub processor_ms: f64,
    pub peak_mb: f64,
    pub command_line: Cell,
    pub library: Cell,
}

type Rows = Vec<(String, Times)>;

pub struct Table {
    wanted: Vec<String>,
    toolsets: RefCell<Vec<(&'static str, Rows)>>,
}

impl Table {
    pub fn begin(size: &str, wanted: Vec<String>) -> Self {
        println!("\nSize: {size}. Times are in milliseconds.\n");
        println!("| Tool or command | MCP | Its processor time | Its peak MB | Command line | Library |");
        println!("|---|---|---|---|---|---|");
        Self { wanted, toolsets: RefCell::default() }
    }

    pub fn wants(&self, label: &str) -> bool {
        self.wanted.is_empty() || self.wanted.iter().any(|part| label.contains(part))
    }

    pub fn enter(&self, toolset: &'static str) {
        self.toolsets.borrow_mut().push((toolset, Vec::new()));
    }

    pub fn add(&self, label: String, times: Times) {
        let [mcp, command_line, library] = times.cells().map(|cell| match cell {
            None => String::new(),
            Some(Ok(time)) => figure(*time),
            Some(Err(cause)) => format!("failed: {:.200}", cause.replace('\n', " ")),
        });
        let [processor, peak] =
            [times.processor_ms, times.peak_mb].map(|it| if times.mcp.is_some() { figure(it) } else { String::new() });
        println!("| {label} | {mcp} | {processor} | {peak} | {command_line} | {library} |");
        self.toolsets.borrow_mut().last_mut().unwrap().1.push((label, times));
    }

    /// Whether every call worked, and every tool and command has a row.
    pub fn end(&self, host: &Host) -> bool {
        let toolsets = self.toolsets.borrow();
        println!("\n| Toolset | Rows | Median over MCP | Command line | Library | Most processor time | Most memory |");
        println!("|---|---|---|---|---|---|---|");
        for (toolset, rows) in toolsets.iter().filter(|(_, rows)| !rows.is_empty()) {
            let medians = [0, 1, 2].map(|way| {
                let mut times: Vec<_> = rows.iter().filter_map(|(_, it)| it.cells()[way].clone()?.ok()).collect();
                times.sort_by(f64::total_cmp);
                times.get(times.len() / 2).copied().map(figure).unwrap_or_default()
            });
            let most = |measure: fn(&Times) -> f64| {
                let served = rows.iter().filter(|(_, times)| times.mcp.is_some());
                let worst = served.max_by(|a, b| measure(&a.1).total_cmp(&measure(&b.1)));
                worst.map(|(label, times)| format!("{}, {label}", figure(measure(times)))).unwrap_or_default()
            };
            let (processor, memory) = (most(|it| it.processor_ms), most(|it| it.peak_mb));
            println!("| {toolset} | {} | {} | {processor} | {memory} |", rows.len(), medians.join(" | "));
        }

        let rows = || toolsets.iter().flat_map(|(_, rows)| rows);
        let has_failed = |times: &Times| times.cells().iter().any(|cell| matches!(cell, Some(Err(_))));
        let failed: Vec<_> = rows().filter(|(_, times)| has_failed(times)).map(|(label, _)| label).collect();
        let timed: BTreeSet<_> = rows().filter_map(|(label, _)| label.split([' ', ',']).next()).collect();
        let help = host.run(&["--help"]).ok();
        let commands = help.split_once("Commands:\n").unwrap().1.lines().map_while(|it| it.split_whitespace().next());
        let names = include_str!("../../fixtures/tool-names.txt").lines().chain(commands);
        // `start-server` starts `server`, and waits until it answers.
        let missing: Vec<_> =
            names.filter(|&name| self.wants(name) && name != "server" && !timed.contains(name)).collect();
        if !failed.is_empty() || !missing.is_empty() {
            eprintln!("\nFailed: {failed:?}\nWithout a row: {missing:?}");
        }
        failed.is_empty() && missing.is_empty()
    }
}

impl Times {
    fn cells(&self) -> [&Cell; 3] {
        [&self.mcp, &self.command_line, &self.library]
    }
}

fn figure(value: f64) -> String {
    format!("{value:.*}", usize::from(value < 10.0))
}
