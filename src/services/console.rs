//! The emulator's console: lines of text on the loopback port that its serial names.

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};

use crate::{Address, Code, Device, Error, Result};

const TOKEN_FILE: &str = ".emulator_console_auth_token";
const MAX_REPLY: u64 = 1 << 20;

impl Device {
    /// Runs one console command, such as `avd name` or `geo fix 13.4 52.5`, and returns what it printed.
    pub async fn emulator_console(&self, command: &str) -> Result<String> {
        let port = Self::console_port(self.serial()).ok_or_else(|| {
            Error::new(Code::Unsupported, format!("{} is not an emulator", self.serial()))
                .with_hint("name one by its serial, such as emulator-5554")
        })?;
        if command.trim().is_empty() || command.contains(char::is_control) {
            return Err(Error::invalid("a console command is one line of text"));
        }
        self.within_timeout("the console command", async {
            let socket = Address { host: "127.0.0.1".into(), port }.dial().await;
            let (reader, mut writer) =
                socket.map_err(|e| e.with_hint("check that the emulator runs on this computer"))?.into_split();
            let mut reader = BufReader::new(reader.take(MAX_REPLY));
            if read_reply(&mut reader).await?.contains("Authentication required") {
                // The greeting names a file too, but whatever listens there must not choose what we send it.
                let path = etcetera::home_dir().unwrap_or_default().join(TOKEN_FILE);
                let token = tokio::fs::read_to_string(&path).await.map_err(|error| Error::local(&path, error))?;
                writer.write_all(format!("auth {}\n", token.trim()).as_bytes()).await?;
                read_reply(&mut reader).await?;
            }
            writer.write_all(format!("{command}\n").as_bytes()).await?;
            match read_reply(&mut reader).await {
                Err(error) if error.code() == Code::ConnectionLost && command.trim() == "kill" => Ok(String::new()),
                reply => reply,
            }
        })
        .await
    }

    /// The port in a serial such as `emulator-5554`. ADB is on the next one.
    pub(crate) fn console_port(serial: &str) -> Option<u16> {
        serial.strip_prefix("emulator-")?.parse().ok().filter(|&port| port < u16::MAX)
    }
}

async fn read_reply(console: &mut (impl AsyncBufRead + Unpin)) -> Result<String> {
    let mut reply = String::new();
    loop {
        let mut line = Vec::new();
        if console.read_until(b'\n', &mut line).await? == 0 {
            return Err(Error::lost("the console ended its answer early"));
        }
        match crate::printable(String::from_utf8_lossy(&line).trim_end()) {
            line if line == "OK" => return Ok(reply),
            line if line.starts_with("KO") => return Err(Error::new(Code::CommandFailed, line)),
            line => reply += &(line + "\n"),
        }
    }
}
