//! What the phone can spare for virtual machines, and whether they can have KVM.

use std::{fs, io::ErrorKind};

use serde::Serialize;

use crate::{Code, Device, Error, Result, android::Actor};

pub(crate) const MOST_MACHINES: usize = 3;
const MEMORY_PERCENT: u64 = 65;
const USUAL_MEMORY_MB: u64 = 2048;
const USUAL_CPUS: usize = 2;
const LEAST_MEMORY_MB: u64 = 128;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Share {
    pub cpus: usize,
    pub memory_mb: u64,
}

impl Share {
    /// All cores but one, and most of the memory.
    pub fn budget(processor: &Processor) -> Self {
        let bytes = sysinfo::System::new().map_or(0, |mut system| (system.refresh_memory(), system.total_memory()).1);
        Self { cpus: processor.cores.saturating_sub(1).max(1), memory_mb: (bytes >> 20) * MEMORY_PERCENT / 100 }
    }

    pub fn without(self, used: Self) -> Self {
        Self { cpus: self.cpus.saturating_sub(used.cpus), memory_mb: self.memory_mb.saturating_sub(used.memory_mb) }
    }

    /// A request, trimmed to this.
    pub fn grant(self, cpus: Option<usize>, memory_mb: Option<u64>) -> Result<Self> {
        if self.cpus == 0 || self.memory_mb < LEAST_MEMORY_MB {
            let left = format!("{} and {} MB are left", crate::counted(self.cpus, "core"), self.memory_mb);
            let message = format!("VMs share all cores but one and {MEMORY_PERCENT}% of the memory, of which {left}");
            return Err(Error::new(Code::LimitReached, message).with_hint("stop a VM with adb_qemu_stop"));
        }
        let memory_mb = memory_mb.unwrap_or(USUAL_MEMORY_MB).min(self.memory_mb);
        Ok(Self { cpus: cpus.unwrap_or(USUAL_CPUS).min(self.cpus), memory_mb })
    }
}

#[derive(Serialize)]
pub(crate) struct Processor {
    cores: usize,
    /// The cores of each kind, the slowest kind first. Empty if the kernel does not say.
    clusters: Vec<Vec<usize>>,
}

impl Processor {
    pub fn read() -> Self {
        let speed = |core| {
            let text = fs::read_to_string(format!("/sys/devices/system/cpu/cpu{core}/cpufreq/cpuinfo_max_freq"));
            text.ok()?.trim().parse().ok()
        };
        let speeds: Vec<u64> = (0..64).map_while(speed).collect();
        Self::with(std::thread::available_parallelism().map_or(1, usize::from), &speeds)
    }

    fn with(cores: usize, speeds: &[u64]) -> Self {
        let mut sorted: Vec<usize> = (0..speeds.len()).collect();
        sorted.sort_by_key(|core| speeds[*core]);
        Self { cores, clusters: sorted.chunk_by(|a, b| speeds[*a] == speeds[*b]).map(Into::into).collect() }
    }

    /// For `taskset`: the largest cluster, and of equal ones the fastest. `None` if all cores are alike.
    pub(super) fn pinning_mask(&self) -> Option<String> {
        let cluster = self.clusters.iter().max_by_key(|cores| cores.len()).filter(|_| self.clusters.len() > 1)?;
        Some(format!("{:x}", cluster.iter().map(|core| 1u64 << core).sum::<u64>()))
    }
}

pub(crate) enum Kvm {
    Direct,
    ThroughRoot(Actor),
    Unusable(&'static str),
}

impl Kvm {
    /// `device` is the phone that we run on.
    pub async fn probe(device: &Device) -> Self {
        match fs::File::options().read(true).write(true).open("/dev/kvm") {
            Err(error) if error.kind() == ErrorKind::NotFound => Self::Unusable("no: there is no /dev/kvm"),
            _ if !cfg!(target_arch = "aarch64") => Self::Unusable("no: this processor is not aarch64"),
            Ok(_) => Self::Direct,
            Err(_) => device.as_root().await.map_or(Self::Unusable("no: /dev/kvm needs root"), Self::ThroughRoot),
        }
    }

    pub fn describe(&self) -> &'static str {
        match self {
            Self::Direct => "yes",
            Self::ThroughRoot(_) => "through root",
            Self::Unusable(why) => why,
        }
    }

    pub(super) fn is_usable(&self) -> bool {
        !matches!(self, Self::Unusable(_))
    }

    pub(super) fn root(self) -> Option<Actor> {
        if let Self::ThroughRoot(root) = self { Some(root) } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guest_is_pinned_only_where_cores_differ() {
        assert_eq!(Processor::with(8, &[18, 18, 18, 18, 22, 22, 28, 28]).pinning_mask().unwrap(), "f");
        assert_eq!(Processor::with(8, &[18, 18, 18, 18, 24, 24, 24, 24]).pinning_mask().unwrap(), "f0");
        assert_eq!(Processor::with(2, &[18, 18]).pinning_mask(), None);
    }

    #[test]
    fn requests_are_trimmed_and_then_refused() {
        let free = Share { cpus: 3, memory_mb: 3000 };
        assert_eq!(free.grant(None, None).unwrap(), Share { cpus: 2, memory_mb: 2048 });
        assert_eq!(free.grant(Some(8), Some(9000)).unwrap(), free);
        assert!(free.without(Share { cpus: 1, memory_mb: 2900 }).grant(None, None).is_err());
    }
}
