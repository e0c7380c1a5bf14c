//! Handing APKs to the package manager. It has no exit code to trust: only its `Success` line counts.

use std::{path::PathBuf, time::Duration};

use tokio::io::AsyncReadExt;

use super::{
    shell::Scratch,
    sync::{Meter, Observer},
};
use crate::{Code, Command, Device, Error, Output, Result, Stdin, command};

/// How long the device may verify and compile an app, unless its timeout is longer.
const VERDICT_PATIENCE: Duration = Duration::from_secs(180);
const CHUNK: usize = 256 << 10;

/// One file of an install.
pub(crate) struct Part {
    pub path: PathBuf,
    pub size: u64,
}

struct Installer<'a> {
    device: &'a Device,
    meter: Meter,
    /// Before Android 7 the files are pushed to this folder, and `pm` reads them there.
    staging: Option<(Scratch, String)>,
}

/// Abandons its session when dropped, so that a failed or cancelled install holds no space.
struct OpenSession {
    device: Option<Device>,
    id: String,
}

/// Installs the parts of one app together. A refusal is `INSTALL_FAILED` in the device's words.
pub(crate) async fn install(
    device: &Device,
    parts: &[Part],
    options: &[String],
    observer: Option<Observer>,
) -> Result<()> {
    let total = parts.iter().map(|part| part.size).sum();
    let session = device.session().await?;
    let mut installer = Installer { device, meter: Meter::new(total, observer), staging: None };
    if !session.features().has(adb_proto::banner::feature::CMD) {
        let (scratch, folder) = Scratch::temporary(device).await?;
        device.query(command!("chmod", "755", folder)).await?;
        installer.staging = Some((scratch, folder));
    }
    let options: Vec<&str> = options.iter().map(String::as_str).collect();
    let outcome = match parts {
        [only] => installer.send(&[&["install"], &options[..]].concat(), &[], only).await,
        _ => installer.in_session(&options, parts, total).await,
    };
    if let Some((scratch, _)) = installer.staging {
        drop(scratch.remove().await);
    }
    outcome
}

impl Installer<'_> {
    async fn in_session(&self, options: &[&str], parts: &[Part], total: u64) -> Result<()> {
        let created = self.ask(&[&["install-create", "-S", &total.to_string()], options].concat()).await?;
        let id = created.rsplit_once('[').and_then(|(_, id)| id.split_once(']')).map(|(id, _)| id.to_owned());
        let id = id.ok_or_else(|| Error::new(Code::InstallFailed, format!("no session was made: {created}")))?;
        let mut session = OpenSession { device: Some(self.device.clone()), id };
        let outcome = async {
            for (index, part) in parts.iter().enumerate() {
                // Only the extension tells the device what kind of file it is.
                let name = format!("{index}.{}", part.path.extension().map_or("apk".into(), |it| it.to_string_lossy()));
                self.send(&["install-write"], &[&session.id, &name], part).await?;
            }
            self.ask(&["install-commit", &session.id]).await.map(drop)
        }
        .await;
        session.device = None;
        if outcome.is_err() {
            drop(self.device.run(abandon(&session.id)).await);
        }
        outcome
    }

    async fn send(&self, verb: &[&str], operands: &[&str], part: &Part) -> Result<()> {
        let size = part.size.to_string();
        if let Some((_, folder)) = &self.staging {
            let remote = format!("{folder}/{:x}.apk", crate::random());
            self.device.push(&part.path, &remote).await?;
            self.meter.advance(part.size as usize);
            let sized: &[&str] = if operands.is_empty() { &[] } else { &["-S", &size] };
            return self.ask(&[verb, sized, operands, &[&remote]].concat()).await.map(drop);
        }
        let from_stdin: &[&str] = if operands.is_empty() { &[] } else { &["-"] };
        let words = [&["package"], verb, &["-S", &size], operands, from_stdin].concat();
        let mut process = self.device.within_timeout("starting the install", self.device.spawn_service(&words)).await?;
        let mut stdin = process.take_stdin().expect("a service has its input open");
        let upload = async {
            self.upload(part, &mut stdin).await?;
            self.awaiting_verdict().within_timeout("the install", std::future::pending()).await
        };
        // A refusal can arrive before the upload ends.
        let output = tokio::select! {
            biased;
            output = process.output() => output,
            failure = upload => failure,
        };
        succeeded(&output?).map(drop)
    }

    async fn upload(&self, part: &Part, stdin: &mut Stdin) -> Result<()> {
        let local = |error| Error::local(&part.path, error);
        let mut file = tokio::fs::File::open(&part.path).await.map_err(local)?;
        let (mut chunk, mut left) = (vec![0; CHUNK], part.size);
        while left > 0 {
            let chunk = &mut chunk[..left.min(CHUNK as u64) as usize];
            file.read_exact(chunk).await.map_err(local)?;
            self.device.within_timeout("sending the app", stdin.write(chunk)).await?;
            self.meter.advance(chunk.len());
            left -= chunk.len() as u64;
        }
        Ok(())
    }

    fn awaiting_verdict(&self) -> Device {
        self.device.with_timeout_of_at_least(VERDICT_PATIENCE)
    }

    async fn ask(&self, words: &[&str]) -> Result<String> {
        let program = if self.staging.is_some() { command!("pm") } else { command!("cmd", "package") };
        succeeded(&self.awaiting_verdict().run(program.args(words)).await?)
    }
}

impl Drop for OpenSession {
    fn drop(&mut self) {
        if let (Some(device), Ok(runtime)) = (self.device.take(), tokio::runtime::Handle::try_current()) {
            let abandon = abandon(&self.id);
            runtime.spawn(async move { device.run(abandon).await });
        }
    }
}

fn abandon(session: &str) -> Command {
    command!("pm", "install-abandon", session)
}

/// The `Success` line, or what the package manager said in its place.
pub(crate) fn succeeded(output: &Output) -> Result<String> {
    let said = format!("{}\n{}", output.text(), output.error_text());
    let lines = || said.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("pkg: "));
    if let Some(success) = lines().find(|line| line.starts_with("Success")) {
        return Ok(success.into());
    }
    let reason = match lines().find(|line| line.starts_with("Failure")) {
        Some(failure) => failure.into(),
        None => lines().filter(|line| !line.starts_with("at ")).take(3).collect::<Vec<_>>().join(" "),
    };
    let reason = if reason.is_empty() { "the package manager ended without an answer" } else { &reason };
    Err(Error::new(Code::InstallFailed, crate::printable(crate::secrets::cut(reason, 1000))))
}
