//! The busiest processes, from `top`.

use std::{collections::BTreeMap, time::Duration};

use serde::Serialize;

use super::Performance;
use crate::{
    Result,
    android::dumpsys::{lacks, leading},
    command,
};

/// One round of `top`.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Top {
    /// The summary's figures under its own words, such as `tasks.total`, `mem.free` (KiB) and `cpu.idle` (percent).
    pub totals: BTreeMap<String, f64>,
    /// Busiest first.
    pub processes: Vec<TopRow>,
}

/// One process.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct TopRow {
    pub pid: u32,
    pub user: Option<String>,
    /// From Android 8, 100 is one core. Before that it is all of them.
    pub cpu_percent: Option<f64>,
    pub rss_kb: Option<u64>,
    pub name: String,
}

impl Performance<'_> {
    /// Runs `top` for this many rounds, a second apart.
    pub async fn top(&self, rounds: u32) -> Result<Vec<Top>> {
        let mut top = command!("top", "-n", rounds, "-d", 1);
        if self.device.api_level().await? >= 26 {
            // The usual columns cut names short.
            top = top.args(["-b", "-o", "PID,USER,%CPU,RES,NAME", "-s", "3"]);
        }
        let device = self.device.with_timeout(self.device.timeout() + Duration::from_secs(2) * rounds);
        Some(parse(&device.query(top).await?)).filter(|all| !all.is_empty()).ok_or_else(|| lacks("top", "processes"))
    }
}

fn parse(text: &str) -> Vec<Top> {
    let (mut rounds, mut totals, mut columns) = (Vec::<Top>::new(), BTreeMap::new(), Vec::new());
    for line in text.lines().map(str::trim) {
        if line.starts_with("PID ") {
            // Brackets mark the column that it is sorted by, and take the place of the spaces around it.
            columns = line.split([' ', '[', ']']).filter(|word| !word.is_empty()).collect();
            rounds.push(Top { totals: std::mem::take(&mut totals), processes: Vec::new() });
        } else if let Some((round, row)) = rounds.last_mut().zip(row(&columns, line)) {
            round.processes.push(row);
        } else {
            totals.extend(summary(line));
        }
    }
    rounds
}

fn row(columns: &[&str], line: &str) -> Option<TopRow> {
    let mut cells: Vec<_> = line.split_whitespace().collect();
    let place = |names: &[&str]| columns.iter().position(|column| names.contains(column));
    // The scheduling class is blank for some processes.
    if let Some(at) = place(&["PCY"]).filter(|at| cells.len() < columns.len() && *at <= cells.len()) {
        cells.insert(at, "");
    }
    let cell = |names| cells.get(place(names)?).copied();
    Some(TopRow {
        pid: cell(&["PID"])?.parse().ok()?,
        user: cell(&["USER", "UID"]).map(Into::into),
        cpu_percent: cell(&["%CPU", "CPU%"]).and_then(leading),
        rss_kb: cell(&["RES", "RSS"]).and_then(kilobytes).map(|kb| kb as u64),
        name: cells.get(columns.len() - 1..)?.join(" "),
    })
}

/// Reads `Mem: 1530708k total, ..`, `400%cpu 28%user ..` and, before Android 8, `User 5%, System 3%, ..`.
fn summary(line: &str) -> Vec<(String, f64)> {
    let figures: Vec<_> = match line.split_once(':') {
        Some((group, figures)) => {
            let figure = |text: &str| {
                let (number, word) = text.trim().split_once(' ')?;
                Some((format!("{group}.{}", word.trim()), kilobytes(number)?))
            };
            figures.split(',').filter_map(figure).collect()
        }
        None if line.contains("%cpu") => {
            let figure =
                |text: &str| Some((format!("cpu.{}", text.split_once('%')?.1.replace("cpu", "total")), leading(text)?));
            line.split_whitespace().filter_map(figure).collect()
        }
        None => {
            let figure = |text: &str| {
                let (word, number) = text.trim().strip_suffix('%')?.split_once(' ')?;
                Some((format!("cpu.{word}"), leading(number)?))
            };
            line.split(',').filter_map(figure).collect()
        }
    };
    figures.into_iter().map(|(name, figure)| (name.to_lowercase(), figure)).collect()
}

fn kilobytes(size: &str) -> Option<f64> {
    let steps = ["K", "M", "G"].iter().position(|unit| size.to_uppercase().ends_with(unit)).unwrap_or(0);
    Some((leading::<f64>(size)? * 1024f64.powi(steps as i32)).round())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn real_output_gives_its_expected_values() {
        for (file, text) in crate::corpus("top") {
            let (round, expected) = (parse(&String::from_utf8_lossy(&text)).remove(0), crate::expected("top", &file));
            let ours = ["cpu.total", "cpu.idle", "tasks.total", "mem.total"].map(|name| round.totals[name].to_string());
            assert_eq!(
                ours,
                ["cpu_capacity_percent", "idle_percent", "tasks_total", "mem_total_kb"].map(|it| &*expected[it])
            );
            let app = &round.processes[2];
            assert_eq!(
                (app.pid, app.cpu_percent, app.rss_kb, &*app.name),
                (9155, Some(15.3), Some(136 << 10), "com.jeanboy.app.training")
            );
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_old_form_is_read_with_or_without_a_class(cpu in 0..100u8, rss: u32, class in "(fg)?") {
            let text = format!("User 5%, System 3%\r\n  PID PR CPU% S #THR VSS RSS PCY UID Name\r\n 7 0 {cpu}% S 1 9K {rss}K {class} root a.b\r\n");
            let round = parse(&text).remove(0);
            let row = TopRow { pid: 7, user: Some("root".into()), cpu_percent: Some(cpu.into()), rss_kb: Some(rss.into()), name: "a.b".into() };
            prop_assert_eq!((round.totals["cpu.system"], round.processes), (3.0, vec![row]));
        }
    }
}
