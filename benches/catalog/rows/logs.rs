//! The toolset `logs`.

use adbwire::android::logs::{Filter, Needle, Query, TraceKind};
use simulated_phone::Buffer;

use super::*;

pub fn logs(stage: &Stage) {
    let (device, logs, all) = (&stage.device, stage.device.logs(), || json!({"session": "all"}));
    let newest = || Query { limit: 100, ..Query::default() };
    stage.tool("adb_logcat", none()).library(async || logs.read(newest()).await);
    stage
        .tool("adb_logcat, of an app", of(NOTES))
        .library(async || logs.read(Query { package: Some(stage.notes.clone()), ..newest() }).await);
    let filter = || Filter { text: Some(Needle::new("item 70 took 52")), ..Filter::default() };
    stage
        .tool("adb_logcat, a search", json!({"grep": "item 70 took 52"}))
        .library(async || logs.read(Query { filter: filter(), ..newest() }).await);
    stage.tool("adb_logcat_crash", none()).library(async || logs.crash_buffer().await);
    stage
        .tool("adb_logcat_start", none())
        .after("adb_logcat_stop", all())
        .in_one_process()
        .library(async || logs.follow().await);
    stage.poll_and_stop("adb_logcat", Buffer::Main, "maxLines");
    stage
        .tool("adb_logcat_sessions", none())
        .once(|mcp| (0..stage.size.of(1)).for_each(|_| drop(mcp.ok("adb_logcat_start", none()))))
        .in_one_process()
        .run();
    stage
        .tool("adb_crash_logs", none())
        .library(async || tokio::try_join!(logs.traces(TraceKind::Anr, 5), logs.traces(TraceKind::Tombstones, 5)));
    stage.tool("adb_crash_report", none()).library(async || {
        tokio::try_join!(logs.crashes(None, None), logs.dropbox(None, None), logs.process_states(None))
    });
    stage
        .tool("adb_watch_crash", json!({"timeoutMs": 1}))
        .library(async || logs.watch_crashes(None).await?.look().await);
    let report = stage.host.project().join("report.zip");
    stage
        .tool("adb_bugreport", none())
        .before(|_| (stage.forget_pulled(), fs::remove_file(&report)))
        .library(async || device.pull(device.bugreport(drop).await?, &report).await);
    stage.tool("adb_dumpsys", json!({"service": "long"})).library(async || device.dumpsys(&["long"]).await);
    stage.tool("adb_logcat_clear", none()).library(async || logs.clear().await);
}

impl Stage {
    /// The rows of a kind of watcher's `_poll`, with many new lines waiting, and of its `_stop`.
    pub(super) fn poll_and_stop(&self, kind: &str, buffer: Buffer, limit: &str) {
        let ([start, poll, stop], all) =
            (["start", "poll", "stop"].map(|it| format!("{kind}_{it}")), json!({"session": "all"}));
        let start = |mcp: &mut Mcp| json!({"session": mcp.value(&start, json!({"bufferSize": 50_000}))["session"]});
        let filled = |mcp: &mut Mcp| {
            let (session, lines) = (start(mcp), self.size.of(1000));
            for n in 0..lines {
                self.rig.phone().model().log_text(buffer, 9, 'I', "RILJ", &format!("[{n}]< SIGNAL_STRENGTH"));
            }
            eventually("lines arrive", || mcp.ok("adb_job_list", none()).contains(&lines.to_string()));
            session
        };
        self.tool(&poll, json!({limit: 10_000})).with(filled).after(&stop, all.clone()).in_one_process().run();
        self.tool(&stop, all).before(start).in_one_process().run();
    }

    /// Keeps the disk from filling.
    pub(super) fn forget_pulled(&self) {
        super::files::remove(&self.host.data().join("pulled"));
    }
}
