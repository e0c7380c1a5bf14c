//! One app's memory, frames and processor time, from `dumpsys`.

use serde::{Deserialize, Serialize};

use super::{Performance, rounded};
use crate::{
    Code, Error, Result, Unread,
    android::{
        Battery, PackageName,
        dumpsys::{between, lacks, leading, number_after},
        indented::Block,
        logs::is_process_of,
    },
    when,
};

/// What to measure, by the name of its service.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Metric {
    Meminfo,
    Gfxinfo,
    Cpuinfo,
    Battery,
}

impl Metric {
    /// Every metric.
    pub const ALL: [Self; 4] = [Self::Meminfo, Self::Gfxinfo, Self::Cpuinfo, Self::Battery];
}

/// The memory of an app's main process. Older releases give only some of the figures.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Memory {
    pub total_pss_kb: u64,
    pub total_rss_kb: Option<u64>,
    pub java_heap_kb: Option<u64>,
    pub native_heap_kb: Option<u64>,
    pub graphics_kb: Option<u64>,
}

/// The frames that an app has drawn since it started. With none drawn there are no shares or percentiles.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct FrameStats {
    pub total: u64,
    pub janky: Option<u64>,
    pub jank_percent: Option<f64>,
    pub p50_ms: Option<u64>,
    pub p90_ms: Option<u64>,
    pub p95_ms: Option<u64>,
    pub p99_ms: Option<u64>,
    pub missed_vsyncs: Option<u64>,
}

/// An app at one moment. A part is `None` if it was not asked for, or is among the `errors`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Snapshot {
    pub package: PackageName,
    pub memory: Option<Memory>,
    pub frames: Option<FrameStats>,
    /// Of all its processes, over the system's last sampling period.
    pub cpu_percent: Option<f64>,
    pub battery: Option<Battery>,
    pub errors: Unread,
}

impl Performance<'_> {
    /// Measures a running app. The metrics are read at once and fail independently.
    pub async fn snapshot(&self, package: &PackageName, metrics: &[Metric]) -> Result<Snapshot> {
        let device = self.device;
        let frames = async { FrameStats::parse(&device.dumpsys(&["gfxinfo", package]).await?) };
        let cpu = async { cpu_percent(&device.dumpsys(&["cpuinfo"]).await?, package) };
        let (pids, memory, frames, cpu, battery) = tokio::join!(
            device.pids_of(package),
            when(metrics.contains(&Metric::Meminfo), self.memory(package)),
            when(metrics.contains(&Metric::Gfxinfo), frames),
            when(metrics.contains(&Metric::Cpuinfo), cpu),
            when(metrics.contains(&Metric::Battery), device.battery()),
        );
        if pids?.is_empty() {
            device.apps().ensure_installed(package).await?;
            return Err(not_running(package));
        }
        let mut errors = Unread::default();
        Ok(Snapshot {
            package: package.clone(),
            memory: errors.note("meminfo", memory).flatten(),
            frames: errors.note("gfxinfo", frames).flatten(),
            cpu_percent: errors.note("cpuinfo", cpu).flatten(),
            battery: errors.note("battery", battery).flatten(),
            errors,
        })
    }

    /// The memory of an app's main process.
    pub async fn memory(&self, package: &PackageName) -> Result<Memory> {
        let dump = self.device.dumpsys(&["meminfo", package]).await?;
        if dump.contains("No process found") {
            return Err(not_running(package));
        }
        Memory::parse(&dump).ok_or_else(|| lacks("dumpsys meminfo", "total"))
    }
}

pub(super) fn not_running(process: &str) -> Error {
    Error::new(Code::AppNotRunning, format!("{process} is not running")).with_hint("start it with adb_start_app")
}

impl Memory {
    fn parse(dump: &str) -> Option<Self> {
        let process = between(dump, "** MEMINFO in pid", "** MEMINFO in pid")?;
        let summary = between(process, "App Summary", "Objects").unwrap_or_default();
        let figure = |key| number_after(summary, key);
        Some(Self {
            total_pss_kb: figure("TOTAL PSS:").or(figure("TOTAL:")).or_else(|| number_after(process, " TOTAL "))?,
            total_rss_kb: figure("TOTAL RSS:"),
            java_heap_kb: figure("Java Heap:"),
            native_heap_kb: figure("Native Heap:"),
            graphics_kb: figure("Graphics:"),
        })
    }
}

impl FrameStats {
    fn parse(dump: &str) -> Result<Self> {
        let process = Block::of(between(dump, "** Graphics info", "** Graphics info").unwrap_or_default());
        let figure = |key| leading::<u64>(process.line(key)?);
        let total = figure("Total frames rendered:").ok_or_else(|| lacks("dumpsys gfxinfo", "frame counts"))?;
        // With no frames, every percentile is printed as the histogram's last bucket.
        let of_frames = |key| figure(key).filter(|_| total > 0);
        Ok(Self {
            total,
            janky: figure("Janky frames:"),
            jank_percent: of_frames("Janky frames:").map(|janky| rounded(janky as f64 * 100.0 / total as f64)),
            p50_ms: of_frames("50th percentile:"),
            p90_ms: of_frames("90th percentile:"),
            p95_ms: of_frames("95th percentile:"),
            p99_ms: of_frames("99th percentile:"),
            missed_vsyncs: figure("Number Missed Vsync:"),
        })
    }
}

/// Sums lines such as `+1.7% 17840/a.b:sync: 0.8% user`, where `+` and `-` mark a process that began or ended.
fn cpu_percent(dump: &str, package: &str) -> Result<f64> {
    let share = |line: &str| {
        let (percent, rest) = line.trim_start_matches([' ', '+', '-']).split_once("% ")?;
        is_process_of(package, between(rest, "/", ": ")?).then(|| leading::<f64>(percent))?
    };
    let sum = dump.lines().filter_map(share).reduce(|a, b| a + b);
    sum.map(rounded).ok_or_else(|| {
        lacks("dumpsys cpuinfo", "line for the app, which was idle or not yet started in its last period")
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn real_frames_give_their_expected_values() {
        for (file, text) in crate::corpus("dumpsys-gfxinfo") {
            let frames = FrameStats::parse(&String::from_utf8_lossy(&text)).unwrap();
            let expected = |field: &str| crate::expected("dumpsys-gfxinfo", &file)[field].parse::<u64>().ok();
            assert_eq!(
                (Some(frames.total), frames.janky),
                (expected("first_total_frames"), expected("first_janky_frames"))
            );
            assert_eq!(frames.p90_ms, expected("first_p90_ms").filter(|_| frames.total > 0), "{file}");
        }
    }

    #[test]
    fn real_processor_shares_give_their_expected_values() {
        for (file, text) in crate::corpus("dumpsys-cpuinfo") {
            let (text, expected) = (String::from_utf8_lossy(&text), crate::expected("dumpsys-cpuinfo", &file));
            assert_eq!(
                cpu_percent(&text, &expected["top_process"]).unwrap().to_string(),
                expected["top_process_percent"]
            );
        }
    }

    #[test]
    fn real_memory_gives_its_summary() {
        if let Some(text) = crate::corpus("dumpsys-meminfo").get("emulator-9.txt") {
            let memory = Memory::parse(&String::from_utf8_lossy(text)).unwrap();
            assert_eq!((memory.total_pss_kb, memory.total_rss_kb), (49207, None));
            assert_eq!((memory.java_heap_kb, memory.native_heap_kb), (Some(6920), Some(9032)));
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn only_the_apps_own_processes_are_summed(main: u8, extra: u8, other: u8) {
            let dump = format!("  {main}% 1/a.b: 1% user\n +{extra}% 2/a.b:sync: 1% user\n  {other}% 3/a.b.c: 1% user\n");
            prop_assert_eq!(cpu_percent(&dump, "a.b").unwrap(), f64::from(main) + f64::from(extra));
        }

        #[test]
        fn android_5_gives_only_a_total(total: u32) {
            let memory = Memory::parse(&format!("** MEMINFO in pid 1 [a.b] **\r\n  Native Heap 7\r\n  TOTAL {total} 3\r\n")).unwrap();
            prop_assert_eq!((memory.total_pss_kb, memory.native_heap_kb), (total.into(), None));
        }
    }
}
