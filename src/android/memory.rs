//! An app's memory, from `dumpsys meminfo`.

use serde::Serialize;

use super::PackageName;
use crate::{Code, Device, Error, Result, command};

/// The memory of an app's main process, in kB. What the device did not say is `None`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Memory {
    /// Its own pages, and its share of those that others use too.
    pub total_pss_kb: u64,
    /// The Java heap.
    pub java_heap_kb: Option<u64>,
    /// The native heap.
    pub native_heap_kb: Option<u64>,
    /// Buffers and textures.
    pub graphics_kb: Option<u64>,
}

impl Device {
    /// Reads an app's memory. It must be running.
    pub async fn memory(&self, package: &PackageName) -> Result<Memory> {
        let dump = self.query(command!("dumpsys", "meminfo", package)).await?;
        Memory::parse(&dump).ok_or_else(|| match dump.contains("No process found") {
            true => Error::new(Code::AppNotRunning, format!("{package} is not running")),
            false => Error::new(Code::CommandFailed, "`dumpsys meminfo` gave no total"),
        })
    }
}

impl Memory {
    fn parse(dump: &str) -> Option<Self> {
        let number = |key: &str| {
            dump.lines().find_map(|line| line.trim().strip_prefix(key)?.split_whitespace().next()?.parse().ok())
        };
        Some(Self {
            // Every release has the table's row.
            total_pss_kb: number("TOTAL ")?,
            java_heap_kb: number("Java Heap:"),
            native_heap_kb: number("Native Heap:"),
            graphics_kb: number("Graphics:"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_real_dump_gives_its_first_process() {
        if let Some(dump) = crate::corpus("dumpsys-meminfo").get("emulator-9.txt") {
            let memory = Memory::parse(&String::from_utf8_lossy(dump)).unwrap();
            assert_eq!(
                (memory.total_pss_kb, memory.java_heap_kb, memory.native_heap_kb),
                (49207, Some(6920), Some(9032))
            );
        }
    }
}
