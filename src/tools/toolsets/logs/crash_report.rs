//! The scene of a crash, in one answer.

use std::fmt;

use super::read::time;
use crate::{
    Unread,
    android::{
        PackageName,
        logs::{Crash, DropboxEntry},
        performance::Memory,
    },
    counted, printable,
    tools::prelude::*,
};

const CRASHES_SHOWN: usize = 5;
const REPORTS_SHOWN: usize = 3;
const PROCESSES_SHOWN: usize = 10;

/// Explain recent crashes and ANRs: causes, the newest stack, and the state of the app's processes.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CrashReport {
    package_name: Option<PackageName>,
    /// MM-DD HH:MM:SS
    since: Option<String>,
    include: Option<Vec<Section>>,
    /// Stack lines
    #[schemars(range(min = 1, max = 10_000), extend("default" = 100))]
    tail: usize,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Section {
    CrashBuffer,
    Dropbox,
    Processes,
    Meminfo,
}

/// A section is `None` if it was not asked for, or is among the `errors`.
#[derive(Serialize)]
struct Scene {
    crashes: Option<Vec<Crash>>,
    dropbox: Option<Vec<DropboxEntry>>,
    processes: Option<Vec<String>>,
    memory: Option<Memory>,
    errors: Unread,
    #[serde(skip)]
    tail: usize,
}

impl Tool for CrashReport {
    const SPEC: Spec = Spec::new("adb_crash_report", Effect::Read).core();

    async fn run(self, call: &Call) -> Result<Reply> {
        let (include, package) = (self.include.unwrap_or_default(), self.package_name.as_deref());
        if include.contains(&Section::Meminfo) && package.is_none() {
            return Err(Error::invalid("meminfo needs `packageName`"));
        }
        let wants = |section| include.is_empty() || include.contains(&section);
        let (device, since) = (call.device().await?, time(call, self.since).await?);
        // A device that cannot be reached is an error, not four sections that failed.
        device.session().await?;
        let (logs, performance) = (device.logs(), device.performance());
        let (crashes, dropbox, processes, memory) = tokio::join!(
            asked(wants(Section::CrashBuffer).then(|| logs.crashes(package, since))),
            asked(wants(Section::Dropbox).then(|| logs.dropbox(package, since))),
            asked(wants(Section::Processes).then(|| logs.process_states(package))),
            asked(self.package_name.as_ref().filter(|_| wants(Section::Meminfo)).map(|it| performance.memory(it))),
        );
        let mut errors = Unread::default();
        let scene = Scene {
            crashes: crashes.and_then(|read| errors.note("crash-buffer", read)),
            dropbox: dropbox.and_then(|read| errors.note("dropbox", read)),
            processes: processes.and_then(|read| errors.note("processes", read)),
            memory: memory.and_then(|read| errors.note("meminfo", read)),
            errors,
            tail: self.tail,
        };
        let found = scene.crashes.iter().flatten().count() + scene.dropbox.iter().flatten().count() > 0;
        if let Some(package) = self.package_name.filter(|_| !found) {
            // "No crashes" for a misspelt name would mislead.
            device.apps().ensure_installed(&package).await?;
        }
        Ok(Reply::of(scene).attention_if(found))
    }
}

async fn asked<T>(reading: Option<impl Future<Output = T>>) -> Option<T> {
    Some(reading?.await)
}

impl fmt::Display for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let crashes = self.crashes.as_deref().unwrap_or_default();
        let counts = [
            self.crashes.as_ref().map(|all| format!("{} in the log", counted(all.len(), "failure"))),
            self.dropbox.as_ref().map(|all| format!("{} in the drop box", counted(all.len(), "report"))),
        ];
        match counts.into_iter().flatten().collect::<Vec<_>>().join(", ") {
            none if none.is_empty() => f.write_str("Crashes were not read.")?,
            counts => write!(f, "{counts}.")?,
        }
        crashes.iter().take(CRASHES_SHOWN).try_for_each(|crash| write!(f, "\n{crash}"))?;
        // An app that has crashed has no memory to measure, which is no news.
        let mut unread = self
            .errors
            .0
            .iter()
            .filter(|(_, reason)| self.processes.is_none() || !reason.starts_with("APP_NOT_RUNNING"));
        unread.try_for_each(|(section, reason)| write!(f, "\nNo {section}: {reason}"))?;
        for report in self.dropbox.iter().flatten().take(REPORTS_SHOWN) {
            let process = printable(report.process.as_deref().unwrap_or("an unnamed process"));
            write!(f, "\nDrop box: {} {} of {process}", report.time, printable(&report.tag))?;
            // The log's stack is printed below, but only the drop box has that of an ANR.
            let is_repeated = crashes.first().is_some_and(|it| {
                report.excerpt.iter().take(2).any(|line| line.ends_with(it.cause()) && !report.tag.ends_with("_anr"))
            });
            indented(f, if is_repeated { &[] } else { &report.excerpt }, usize::MAX)?;
        }
        if let Some(processes) = &self.processes {
            f.write_str(if processes.is_empty() { "\nProcesses: none; it is not running" } else { "\nProcesses:" })?;
            indented(f, processes, PROCESSES_SHOWN)?;
        }
        if let Some(memory) = &self.memory {
            write!(f, "\nMemory: {} kB in all", memory.total_pss_kb)?;
            let parts =
                [("Java", memory.java_heap_kb), ("native", memory.native_heap_kb), ("graphics", memory.graphics_kb)];
            parts
                .iter()
                .filter_map(|(name, kb)| Some((name, (*kb)?)))
                .try_for_each(|(name, kb)| write!(f, ", {name} {kb}"))?;
        }
        // Last, where the output limit cuts.
        crashes
            .first()
            .map_or(Ok(()), |newest| f.write_str("\nNewest stack:").and(indented(f, &newest.stack, self.tail)))
    }
}

fn indented(f: &mut fmt::Formatter<'_>, lines: &[String], most: usize) -> fmt::Result {
    lines.iter().take(most).try_for_each(|line| write!(f, "\n  {}", printable(line.trim())))?;
    if lines.len() > most { write!(f, "\n  ({} more)", lines.len() - most) } else { Ok(()) }
}
