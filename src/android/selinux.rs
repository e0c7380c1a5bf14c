//! SELinux: its mode, and what it has denied.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Serialize;

use super::logs::{Buffer, Filter, Needle, Query, Time};
use crate::{Device, Error, Result, Unread, command};

const MOST_LINES: usize = 50_000;

/// One device's SELinux. See [`Device::selinux`].
#[derive(Debug, Clone, Copy)]
pub struct Selinux<'a> {
    device: &'a Device,
}

/// The state of SELinux. A part that is `None` is among the `errors`.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct Status {
    /// `Enforcing`, `Permissive` or `Disabled`.
    pub mode: Option<String>,
    pub policy_version: Option<u32>,
    pub shell_context: Option<String>,
    pub properties: Option<BTreeMap<String, String>>,
    /// How many denials each readable source holds. The sources overlap.
    pub denials: BTreeMap<&'static str, usize>,
    pub errors: Unread,
}

/// An access that the policy does not allow.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
#[allow(missing_docs)]
pub struct Denial {
    /// The thread's name. A service manager does not log it.
    pub process: Option<String>,
    pub app: Option<String>,
    /// Separated by spaces.
    pub permissions: String,
    pub source: String,
    pub target: String,
    pub class: String,
    /// The file, service or property.
    pub object: Option<String>,
    /// Whether it was let through all the same.
    pub permissive: Option<bool>,
}

/// A denial and how often it happened.
#[derive(Debug, Clone, Serialize)]
#[allow(missing_docs)]
pub struct Repeated {
    pub count: usize,
    /// `None` if only the kernel's log has it.
    pub last: Option<Time>,
    #[serde(flatten)]
    pub denial: Denial,
}

/// The denials that the logs still hold.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Denials {
    /// How many each readable source holds: `events`, `main` and `kernel`.
    pub sources: BTreeMap<&'static str, usize>,
    /// Why the other sources could not be read.
    pub errors: Unread,
    /// Newest first. One that reached several sources counts once.
    pub denials: Vec<Repeated>,
}

/// One line's report.
struct Sighting {
    denial: Denial,
    /// The kernel's number for the event, the same in every source.
    serial: Option<u64>,
    time: Option<Time>,
}

impl Device {
    /// Reads SELinux's state and denials.
    pub fn selinux(&self) -> Selinux<'_> {
        Selinux { device: self }
    }
}

impl Selinux<'_> {
    /// The mode, the policy's version, the shell's context, and how many denials there are.
    pub async fn status(&self) -> Result<Status> {
        let device = self.device;
        device.session().await?;
        let (mode, version, id, properties, denials) = tokio::join!(
            device.query(command!("getenforce")),
            device.query(command!("cat", "/sys/fs/selinux/policyvers")),
            device.query(command!("id", "-Z")),
            device.properties(),
            self.gather(),
        );
        let is_mode = |word: &&str| ["Enforcing", "Permissive", "Disabled"].contains(word);
        let mode = understood(mode, |text| Some(text).filter(is_mode).map(Into::into));
        // Android 5's `id` ignores the option, and prints the context last.
        let context =
            understood(id, |text| text.rsplit("context=").next().filter(|it| it.starts_with("u:")).map(Into::into));
        let is_related =
            |key: &str| key.contains("selinux") || ["ro.build.type", "ro.debuggable", "ro.secure"].contains(&key);
        let properties = properties
            .map(|all| all.iter().filter(|(key, _)| is_related(key)).map(|(k, v)| (k.into(), v.into())).collect());
        let Denials { sources, mut errors, .. } = denials;
        Ok(Status {
            mode: errors.note("mode", mode),
            policy_version: errors.note("policyVersion", understood(version, |text| text.parse().ok())),
            shell_context: errors.note("shellContext", context),
            properties: errors.note("properties", properties),
            denials: sources,
            errors,
        })
    }

    /// The denials in the events and main buffers and, with root, the kernel's log. It fails if none can be read.
    pub async fn denials(&self) -> Result<Denials> {
        self.device.session().await?;
        match self.gather().await {
            Denials { sources, errors, .. } if sources.is_empty() => {
                let reasons: Vec<_> = errors.0.iter().map(|(source, why)| format!("{source}: {why}")).collect();
                Err(Error::from_device(format!("no log could be read ({})", reasons.join("; "))))
            }
            denials => Ok(denials),
        }
    }

    async fn gather(&self) -> Denials {
        let (events, main, kernel) =
            tokio::join!(self.logged(Buffer::Events), self.logged(Buffer::Main), self.in_kernel());
        merge([("events", events), ("main", main), ("kernel", kernel)])
    }

    async fn logged(&self, buffer: Buffer) -> Result<Vec<Sighting>> {
        let filter = Filter { text: Some(Needle::new("avc:")), ..Filter::default() };
        let query = Query { buffers: vec![buffer], filter, package: None, limit: MOST_LINES };
        let entries = self.device.logs().read(query).await?.entries;
        Ok(entries.iter().filter_map(|it| Sighting::parse(&it.message, Some(&it.tag), Some(it.time))).collect())
    }

    async fn in_kernel(&self) -> Result<Vec<Sighting>> {
        let log = self.device.as_root().await?.query(command!("dmesg")).await?;
        Ok(log.lines().filter_map(|line| Sighting::parse(line, None, None)).collect())
    }
}

fn understood<T>(answer: Result<String>, parse: impl Fn(&str) -> Option<T>) -> Result<T> {
    let answer = answer?;
    parse(answer.trim())
        .ok_or_else(|| Error::from_device(format!("the device said {:?}", crate::secrets::cut(answer.trim(), 200))))
}

fn merge<const N: usize>(sources: [(&'static str, Result<Vec<Sighting>>); N]) -> Denials {
    #[derive(Default)]
    struct Tally {
        numbered: usize,
        /// By source. With no number to match them by, the source that has most is believed.
        unnumbered: HashMap<&'static str, usize>,
        last: Option<Time>,
    }
    let (mut merged, mut seen, mut tallies) = (Denials::default(), HashSet::new(), HashMap::<_, Tally>::new());
    for (source, sightings) in sources {
        let Some(sightings) = merged.errors.note(source, sightings) else { continue };
        merged.sources.insert(source, sightings.len());
        for Sighting { denial, serial, time } in sightings {
            if serial.is_some() && !seen.insert((serial, denial.permissions.clone(), denial.target.clone())) {
                continue;
            }
            let tally = tallies.entry(denial).or_default();
            *if serial.is_some() { &mut tally.numbered } else { tally.unnumbered.entry(source).or_default() } += 1;
            tally.last = tally.last.max(time);
        }
    }
    merged.denials.extend(tallies.into_iter().map(|(denial, Tally { numbered, unnumbered, last })| Repeated {
        count: numbered + unnumbered.into_values().max().unwrap_or(0),
        last,
        denial,
    }));
    merged.denials.sort_by(|a, b| (b.last, b.count, &a.denial.target).cmp(&(a.last, a.count, &b.denial.target)));
    merged
}

impl Sighting {
    fn parse(line: &str, tag: Option<&str>, time: Option<Time>) -> Option<Self> {
        let (head, report) = line.split_once("avc:")?;
        let (permissions, fields) = report.trim_start().strip_prefix("denied")?.split_once('{')?.1.split_once('}')?;
        let raw = |key: &str| fields.split_whitespace().find_map(|word| word.strip_prefix(key)?.strip_prefix('='));
        let field = |key| raw(key).map(|value| value.trim_matches(['"', '\'']).to_owned());
        let serial =
            head.split_once("audit(").and_then(|(_, id)| id.split_once(':')?.1.split_once(')')?.0.parse().ok());
        // In the main buffer logd moves the thread's name into the tag.
        let tagged = tag.filter(|tag| serial.is_some() && *tag != "auditd" && !head.contains("msg=")).map(Into::into);
        let denial = Denial {
            process: raw("comm").map(audit_text).or(tagged),
            app: field("app"),
            permissions: permissions.trim().into(),
            source: field("scontext")?,
            target: field("tcontext")?,
            class: field("tclass")?,
            object: ["path", "name", "service", "interface", "property"].into_iter().find_map(raw).map(audit_text),
            permissive: field("permissive").map(|flag| flag == "1"),
        };
        Some(Self { denial, serial, time })
    }
}

/// The kernel quotes plain text, and writes any other in hexadecimal.
fn audit_text(value: &str) -> String {
    let byte = |at: usize| u8::from_str_radix(value.get(at..at + 2).filter(|it| *it == it.to_uppercase())?, 16).ok();
    match (0..value.len()).step_by(2).map(byte).collect::<Option<Vec<_>>>() {
        Some(bytes) => String::from_utf8_lossy(&bytes).into(),
        None => value.trim_matches('"').into(),
    }
}

impl Denial {
    /// Whether the process, its app or its context holds `name`, in any case.
    pub fn is_by(&self, name: &str) -> bool {
        let names = self.process.iter().chain(&self.app).chain([&self.source]);
        names.map(|it| it.to_lowercase()).any(|it| it.contains(&name.to_lowercase()))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const CONTEXTS: &str = "scontext=u:r:shell:s0 tcontext=u:object_r:sysfs:s0 tclass=file permissive=0";

    #[test]
    fn one_event_in_three_sources_counts_once() {
        let seen = |head: &str, comm: &str, tag| {
            Sighting::parse(&format!("type=1400 {head}: avc: denied {{ read open }} for {comm} {CONTEXTS}"), tag, None)
                .unwrap()
        };
        let merged = merge([
            ("events", Ok(vec![seen("audit(0.0:7)", "comm=6D7920617070", Some("auditd"))])),
            ("main", Ok(vec![seen("audit(0.0:7)", "", Some("my app")), seen("audit(0.0:8)", "", Some("my app"))])),
            ("kernel", Ok(vec![seen("audit(1600.1:8)", "pid=3 comm=6D7920617070", None)])),
        ]);
        let [Repeated { count: 2, denial, .. }] = &merged.denials[..] else { panic!("{merged:?}") };
        assert_eq!((denial.process.as_deref(), &*denial.permissions), (Some("my app"), "read open"));
    }

    #[test]
    fn every_real_denial_is_read() {
        for (file, content) in crate::corpus("logcat") {
            let log = String::from_utf8_lossy(&content);
            for line in log.lines().filter(|line| line.contains("avc: ") && line.contains(" denied ")) {
                let denial = Sighting::parse(line, None, None).unwrap_or_else(|| panic!("{file}: {line}")).denial;
                assert!(denial.source.starts_with("u:r:") && !denial.class.contains('\''), "{file}: {line}");
            }
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_name_is_read_back_from_hexadecimal(name in "\\PC{1,15}", noise in "\\PC{0,9}") {
            prop_assert_eq!(audit_text(&crate::hex(name.as_bytes()).to_uppercase()), name);
            Sighting::parse(&format!("audit({noise} avc: denied {{ a }} comm={noise} {CONTEXTS}"), None, None);
        }
    }
}
