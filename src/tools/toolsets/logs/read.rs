//! Reading the log.

use std::time::Duration;

use crate::{
    android::{
        PackageName,
        logs::{self, Buffer, Filter, Needle, Priority, Query},
        vega::{LogQuery, Vega},
    },
    tools::{prelude::*, watchers::log_line},
};

/// Read the newest log entries that match. packageName follows an app across restarts and adds its crashes.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Logcat {
    #[schemars(range(min = 1, max = 10_000), extend("default" = 100))]
    lines: usize,
    package_name: Option<PackageName>,
    tag: Option<String>,
    /// The least
    priority: Option<Priority>,
    /// Literal text, in any case
    grep: Option<String>,
    #[serde(default)]
    buffer: Buffers,
    pid: Option<u32>,
    /// MM-DD HH:MM:SS.mmm
    since: Option<String>,
    until: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Buffers {
    #[default]
    Main,
    System,
    Crash,
    Events,
    All,
}

impl Logcat {
    async fn on_vega(self, vega: Vega<'_>) -> Result<Reply> {
        if self.since.is_some() || self.until.is_some() || !matches!(self.buffer, Buffers::Main | Buffers::All) {
            return Err(Error::lacking("logcat", "Vega's log is read without `since`, `until` and `buffer`"));
        }
        let texts = self.tag.iter().chain(&self.grep).map(|text| Needle::new(text)).collect();
        let (package, priority) = (self.package_name, self.priority.unwrap_or_default());
        let (lines, total) = vega.log(&LogQuery { package, priority, pid: self.pid, texts, limit: self.lines }).await?;
        let text =
            format!("The newest {} of {total} matching lines, from loggingctl\n{}", lines.len(), lines.join("\n"));
        Ok(Reply::new(text.trim_end(), json!({"backend": "loggingctl", "lines": lines, "total": total})).keeping_end())
    }
}

impl Tool for Logcat {
    const SPEC: Spec = Spec::new("adb_logcat", Effect::Read).core().with_result_handle();

    async fn run(self, call: &Call) -> Result<Reply> {
        if let Some(vega) = call.device().await?.vega().await? {
            return self.on_vega(vega).await;
        }
        let logs = call.device().await?.logs();
        let (since, until) = tokio::try_join!(time(call, self.since), time(call, self.until))?;
        let filter = Filter {
            priority: self.priority.unwrap_or_default(),
            tag: self.tag.filter(|tag| !tag.is_empty()),
            pid: self.pid,
            since: since.map(|time| time.unix),
            // Times are shown to the millisecond, and the one that was shown is included.
            until: until.map(|time| time.unix + Duration::from_nanos(999_999)),
            text: self.grep.as_deref().map(Needle::new),
            app: None,
        };
        let buffers = match self.buffer {
            Buffers::Main => vec![Buffer::Main],
            Buffers::System => vec![Buffer::System],
            Buffers::Crash => vec![Buffer::Crash],
            Buffers::Events => vec![Buffer::Events],
            Buffers::All => Buffer::ALL.into(),
        };
        let query = Query { buffers, filter, package: self.package_name, limit: self.lines };
        let mut excerpt = logs.read(query.clone()).await?;
        // Few callers know that the framework's tags, such as ActivityManager, are never in the main buffer.
        let looks_further = excerpt.total == 0 && matches!(self.buffer, Buffers::Main) && query.package.is_none();
        if looks_further {
            excerpt = logs.read(Query { buffers: vec![Buffer::System, Buffer::Crash], ..query }).await?;
        }
        let (shown, total) = (excerpt.entries.len(), excerpt.total);
        let mut text = match total {
            0 => "No entry matches.".into(),
            _ if shown < total => format!("The newest {shown} of {total} entries (time, pid, level, tag):"),
            _ => format!("All {total} matching (time, pid, level, tag):"),
        };
        if looks_further && total > 0 {
            text.insert_str(0, "None in main, so these are from the system and crash buffers. ");
        }
        text.extend(excerpt.entries.iter().map(|entry| format!("\n{}", log_line(entry))));
        Ok(Reply::new(text, Read { truncated: shown < total, excerpt }).keeping_end())
    }
}

#[derive(Serialize)]
struct Read {
    #[serde(flatten)]
    excerpt: logs::Excerpt,
    truncated: bool,
}

/// A time that the caller wrote as the log shows it.
pub(super) async fn time(call: &Call, text: Option<String>) -> Result<Option<logs::Time>> {
    let Some(text) = text.filter(|text| !text.is_empty()) else { return Ok(None) };
    call.device().await?.logs().clock().await?.parse_near(&text).map(Some)
}

/// Erase every log buffer, for all readers.
#[derive(Deserialize, JsonSchema)]
pub struct LogcatClear {}

impl Tool for LogcatClear {
    const SPEC: Spec = Spec::new("adb_logcat_clear", Effect::Destructive);

    async fn run(self, call: &Call) -> Result<Reply> {
        call.device().await?.logs().clear().await?;
        Ok(Reply::new("Cleared the log.", json!({"cleared": true})))
    }
}
