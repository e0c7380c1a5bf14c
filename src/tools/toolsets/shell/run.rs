//! A caller's own shell text.

use std::{fmt, time::Duration};

use crate::{
    Device, Event, Output,
    tools::{prelude::*, several},
};

/// Run a shell command on the device. Returns exit code, stdout and stderr.
#[derive(Deserialize, JsonSchema)]
pub struct Shell {
    command: String,
    /// ms
    #[schemars(range(min = 1000, max = 600_000))]
    timeout: Option<u64>,
}

impl Tool for Shell {
    const SPEC: Spec = Spec::new("adb_shell", Effect::Destructive).core();

    async fn intent(&self, _: &Call) -> Result<Intent> {
        Ok(Intent::new(Self::SPEC.effect).running(&self.command))
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        Ok(Reply::of(Ran::on(call.device().await?, &self.command, self.timeout).await?))
    }
}

/// Run a shell command as root (uid 0). Returns exit code, stdout and stderr.
#[derive(Deserialize, JsonSchema)]
pub struct RootShell {
    #[serde(flatten)]
    shell: Shell,
}

impl Tool for RootShell {
    const SPEC: Spec = Spec::new("adb_root_shell", Effect::Destructive);

    async fn intent(&self, call: &Call) -> Result<Intent> {
        self.shell.intent(call).await
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let device = call.device().await?;
        let command = device.as_root().await?.shell_command(&self.shell.command);
        Ok(Reply::of(Ran::on(device, &command.to_string(), self.shell.timeout).await?))
    }
}

/// Run one shell command on several devices at once.
#[derive(Deserialize, JsonSchema)]
pub struct MultiShell {
    #[serde(flatten)]
    shell: Shell,
    /// Serials. By default all that are ready
    #[serde(default)]
    devices: Vec<String>,
}

impl Tool for MultiShell {
    const SPEC: Spec = Spec::new("adb_multi_shell", Effect::Destructive).without_device();

    async fn intent(&self, call: &Call) -> Result<Intent> {
        Ok(several::intent(call, Self::SPEC.effect, &self.devices).await?.running(&self.shell.command))
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let Shell { command, timeout } = &self.shell;
        let results = several::each(call, |device| async move { Ran::on(&device, command, *timeout).await }).await;
        Ok(results.listed("Ran", Ran::to_string))
    }
}

/// A command that ended. A non-zero exit is data, not an error.
#[derive(Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Ran {
    pub exit_code: u8,
    pub stdout: String,
    pub stderr: String,
    /// Output beyond what is kept.
    pub dropped_bytes: usize,
}

impl Ran {
    /// Runs `text` in a fresh shell. When time runs out, the error holds what it had printed.
    pub async fn on(device: &Device, text: &str, timeout_ms: Option<u64>) -> Result<Self> {
        if text.trim().is_empty() {
            return Err(Error::invalid("the command is empty"));
        }
        let device = device.with_timeout(timeout_ms.map_or(device.timeout(), Duration::from_millis));
        let (mut output, mut dropped_bytes) = (Output::default(), 0);
        let collect = async {
            let mut process = device.shell(text).spawn().await?;
            while let Some(event) = process.next().await? {
                let (kept, data) = match event {
                    Event::Stdout(data) => (&mut output.stdout, data),
                    Event::Stderr(data) => (&mut output.stderr, data),
                    Event::Exit(status) => return Ok(status),
                };
                let room = data.len().min(KEPT_OUTPUT - kept.len());
                kept.extend_from_slice(&data[..room]);
                dropped_bytes += data.len() - room;
            }
            unreachable!("the exit is the last event")
        };
        let ended = device.within_timeout("the command", collect).await;
        for kept in [&mut output.stdout, &mut output.stderr].into_iter().filter(|kept| kept.len() == KEPT_OUTPUT) {
            kept.truncate(crate::secrets::safe_length(kept));
            dropped_bytes += KEPT_OUTPUT - kept.len();
        }
        let [stdout, stderr] = [output.text(), output.error_text()].map(|text| text.replace("\r\n", "\n"));
        match ended {
            Ok(exit_code) => Ok(Self { exit_code, stdout, stderr, dropped_bytes }),
            Err(error) if stdout.is_empty() && stderr.is_empty() => Err(error),
            Err(error) => Err(error.with_detail(format_args!("It had printed:\n{stdout}{stderr}"))),
        }
    }
}

impl fmt::Display for Ran {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "exit {}", self.exit_code)?;
        if self.dropped_bytes > 0 {
            write!(
                f,
                "; the last {} of its output, past 5 MiB, were not kept",
                crate::human_size(self.dropped_bytes as u64)
            )?;
        }
        // Stderr is first because it is short and explains, and a long answer is cut at its end.
        for (name, text) in [("stderr", &self.stderr), ("stdout", &self.stdout)] {
            if !text.is_empty() {
                write!(f, "\n{name}:\n{}", text.strip_suffix('\n').unwrap_or(text))?;
            }
        }
        Ok(())
    }
}
