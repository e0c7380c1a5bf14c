//! Tries each kind of operation on a device, leaving it as it was.

use std::time::Instant;

use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::{apps::Origin, logs::Query};
use crate::{Check, Code, Device, Error, HostSocket, Result, counted, shell::Scratch};

impl Device {
    /// Runs the checks one at a time, so that each one's duration is its own.
    pub async fn self_test(&self) -> Vec<Check> {
        let first = timed("link", async { Ok(format!("features {}", self.session().await?.features())) }).await;
        if !first.passed {
            return vec![first];
        }
        let screenshot = async {
            let frame = self.screen().capture().await?;
            Ok(format!("{}x{}{}", frame.width(), frame.height(), if frame.is_blank() { ", blank" } else { "" }))
        };
        vec![
            first,
            timed("Android", self.test_identity()).await,
            timed("shell", self.test_shell()).await,
            timed("push and pull", self.test_transfer()).await,
            timed("forward and reverse", self.within_timeout("the round trip", self.test_tunnels())).await,
            timed("screenshot", screenshot).await,
            timed("UI tree", async { Ok(counted(self.ui().dump().await?.nodes().len(), "node")) }).await,
            timed("log", async { Ok(counted(self.logs().read(Query::default()).await?.entries.len(), "line")) }).await,
            timed("packages", async { Ok(counted(self.apps().list(Origin::All).await?.len(), "package")) }).await,
        ]
    }

    async fn test_identity(&self) -> Result<String> {
        let (properties, level) = (self.boot_properties().await?, self.api_level().await?);
        let [maker, model, release] = ["ro.product.manufacturer", "ro.product.model", "ro.build.version.release"]
            .map(|key| crate::printable(properties.get(key).unwrap_or("?")));
        Ok(format!("{maker} {model}, Android {release}, API {level}"))
    }

    async fn test_shell(&self) -> Result<String> {
        let output = self.shell("echo hi; exit 7").await?;
        expect((&*output.stdout, output.exit) == (b"hi\n", 7), "output and exit status")
    }

    async fn test_transfer(&self) -> Result<String> {
        let (scratch, folder) = Scratch::temporary(self).await?;
        let path = format!("{folder}/self-test");
        let mut content = vec![0; 1 << 20];
        getrandom::fill(&mut content).expect("the system has randomness");
        self.write_file(&path, content.clone()).await?;
        let read = self.read_file(&path, content.len() as u64).await?;
        scratch.remove().await?;
        expect(read == content, "1 MiB")
    }

    /// A forward into a reverse, so that the bytes cross the link twice and need no program on the device.
    async fn test_tunnels(&self) -> Result<String> {
        let far_end = HostSocket::Port(0).listen().await?;
        let name = format!("localabstract:adbwire-{:08x}", crate::random() as u32);
        self.reverse(&name, &far_end.socket).await?;
        let near_end: HostSocket = self.forward(&HostSocket::Port(0), &name).await?.local.parse()?;
        let mut sender = near_end.connect().await?;
        sender.write_u8(7).await?;
        let arrived = tokio::select! {
            byte = async { far_end.accept().await.read_u8().await } => byte.is_ok_and(|byte| byte == 7),
            _ = sender.read_u8() => false,
        };
        self.remove_forward(&near_end).await?;
        self.remove_reverse(&name).await?;
        expect(arrived, "a byte")
    }
}

fn expect(is_intact: bool, what: &str) -> Result<String> {
    let wrong = || Error::new(Code::VerifyFailed, format!("{what} did not come back intact")).with_hint("report this");
    is_intact.then(|| format!("{what} came back intact")).ok_or_else(wrong)
}

async fn timed(name: &str, check: impl Future<Output = Result<String>>) -> Check {
    let began = Instant::now();
    Check::of(name, check.await.map(|found| format!("{found} ({} ms)", began.elapsed().as_millis())))
}
