//! The radio's log, read and watched.

use std::collections::BTreeMap;

use crate::{
    android::{
        logs::{self, Buffer},
        radio::{Category, mask_numbers},
    },
    printable,
    tools::{
        feed::Line,
        jobs::JobKind,
        prelude::*,
        watchers::{Watchers, log_line},
    },
};

const WATCHERS: Watchers = Watchers(JobKind { prefix: "ril", most: 5 });

/// Read the radio buffer, the telephony framework's lines, the RIL's lines, and with root the kernel's modem lines.
#[derive(Deserialize, JsonSchema)]
pub struct ModemLogs {
    /// For each section
    #[schemars(range(min = 1, max = 5000), extend("default" = 200))]
    lines: usize,
    /// Literal text, in any case
    grep: Option<String>,
}

impl Tool for ModemLogs {
    const SPEC: Spec = Spec::new("adb_modem_logs", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let logs = call.device().await?.cellular().logs(self.lines, self.grep.as_deref()).await?;
        let sections = [
            ("radio", Some(&logs.radio)),
            ("framework", logs.framework.as_ref()),
            ("ril", Some(&logs.ril)),
            ("kernel", logs.kernel.as_ref()),
        ];
        let (mut summary, mut body) = (Vec::new(), String::new());
        for (name, section) in sections {
            let Some(section) = section else {
                summary.push(format!("{name} unread ({})", printable(&logs.errors.0[name])));
                continue;
            };
            summary.push(format!("{name} {} of {}", section.lines.len(), section.total));
            if !section.lines.is_empty() {
                body += &format!("\n{name}:");
                body.extend(section.lines.iter().map(|line| format!("\n{}", printable(line))));
            }
        }
        Ok(Reply::new(summary.join(", ") + &body, logs))
    }
}

/// Start collecting the radio log, sorted into categories, to read with adb_ril_poll. It sends nothing to the modem.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RilStart {
    /// Unread lines to keep
    #[schemars(range(min = 100, max = 50_000), extend("default" = 5000))]
    buffer_size: usize,
    /// Add the main and kernel buffers
    #[serde(default)]
    include_kernel: bool,
}

impl Tool for RilStart {
    const SPEC: Spec = Spec::new("adb_ril_start", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let device = call.device().await?;
        device.cellular().require().await?;
        let buffers = &[Buffer::Radio, Buffer::Main, Buffer::Kernel][..if self.include_kernel { 3 } else { 1 }];
        let names: Vec<_> = buffers.iter().map(|buffer| buffer.name()).collect();
        let line = |entry: &logs::Entry| {
            Some(Line { text: mask_numbers(&log_line(entry)), category: Some(Category::of(&entry.message).name()) })
        };
        WATCHERS.start(call, device.logs().follow().buffers(buffers), names.join(","), self.buffer_size, line).await
    }
}

/// Read a RIL watcher's unread messages. Those of other categories stay unread.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RilPoll {
    session: String,
    category: Option<Category>,
    #[schemars(range(min = 1, max = 10_000), extend("default" = 100))]
    max_messages: usize,
    /// Whole log lines, in place of category, time, tag and message
    #[serde(default)]
    raw: bool,
}

impl Tool for RilPoll {
    const SPEC: Spec = Spec::new("adb_ril_poll", Effect::Read).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let polled = WATCHERS.poll(call, &self.session, self.max_messages, self.category.map(Category::name))?;
        let (mut value, mut counts, mut body) = (polled.value(), BTreeMap::<_, usize>::new(), String::new());
        for line in value["lines"].as_array().into_iter().flatten() {
            let (text, category) = (line["text"].as_str().unwrap_or_default(), line["category"].as_str());
            category.into_iter().for_each(|category| *counts.entry(category.to_owned()).or_default() += 1);
            body += &match (category, &text.splitn(5, ' ').collect::<Vec<_>>()[..]) {
                (Some(category), [_, time, _, _, message]) if !self.raw => format!("\n{category} {time} {message}"),
                _ => format!("\n{text}"),
            };
        }
        let listed: String = counts.iter().map(|(category, count)| format!("; {category} {count}")).collect();
        value["categories"] = json!(counts);
        Ok(Reply::new(format!("{}{listed}{body}", polled.text.lines().next().unwrap_or_default()), value))
    }
}

/// Stop a RIL watcher, and get its duration and totals by category.
#[derive(Deserialize, JsonSchema)]
pub struct RilStop {
    /// An id, or "all"
    session: String,
}

impl Tool for RilStop {
    const SPEC: Spec = Spec::new("adb_ril_stop", Effect::Write).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        WATCHERS.stop(call, &self.session).await
    }
}
