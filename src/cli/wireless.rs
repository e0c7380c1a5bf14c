//! `adbwire connect`, `disconnect` and `pair`

use std::process::ExitCode;

use qrcode::{QrCode, render::unicode::Dense1x2};
use tokio::io::{AsyncBufReadExt, BufReader};

use super::output::{self, say};
use crate::{Address, Client, Error, QrPairing, Result};

/// Connect to a device over the network, and remember it
#[derive(clap::Args)]
pub(super) struct Connect {
    #[arg(value_name = "HOST[:PORT]")]
    address: String,
}

impl Connect {
    pub async fn run(self, client: &Client) -> Result<ExitCode> {
        let device = client.connect(self.address.parse()?).await?;
        say(format!("connected to {}", device.serial())).map(|()| ExitCode::SUCCESS)
    }
}

/// Drop and forget a network device, or all of them
#[derive(clap::Args)]
pub(super) struct Disconnect {
    #[arg(value_name = "HOST[:PORT]")]
    address: Option<String>,
}

impl Disconnect {
    pub async fn run(self, client: &Client) -> Result<ExitCode> {
        client.disconnect(self.address.as_deref()).await?;
        say(format!("disconnected {}", self.address.as_deref().unwrap_or("everything"))).map(|()| ExitCode::SUCCESS)
    }
}

/// Pair for wireless debugging, and connect. With no arguments, show a QR code for the device to scan
#[derive(clap::Args)]
pub(super) struct Pair {
    /// As shown below the pairing code. Given only the code, it is found by mDNS
    #[arg(value_name = "HOST:PORT")]
    address: Option<String>,
    /// The six digits [default: read from stdin]
    code: Option<String>,
}

impl Pair {
    pub async fn run(self, client: &Client) -> Result<ExitCode> {
        let paired = match (self.address, self.code) {
            (None, _) => {
                let qr = QrPairing::generate();
                // Searching starts first, so that no code is shown if mDNS is off.
                client.advertised(Default::default()).await?;
                eprintln!("Scan this under Developer options > Wireless debugging > Pair device with QR code:");
                output::write(drawn(&qr).as_bytes())?;
                client.pair_by_qr(&qr).await?
            }
            (Some(code), None) if code.bytes().all(|byte| byte.is_ascii_digit()) => client.pair(None, &code).await?,
            (Some(address), code) => {
                let address = Address::parse(&address, 0)
                    .map_err(|error| error.with_hint("give HOST:PORT as shown below the code"))?;
                let code = if let Some(code) = code { code } else { ask_for_code().await? };
                client.pair(Some(address), code.trim()).await?
            }
        };
        say(format!("Successfully paired to {} [guid={}]", paired.address, paired.guid))?;
        match paired.device {
            Ok(device) => say(format!("connected to {}", device.serial()))?,
            Err(error) => eprintln!("adbwire: paired, but not connected. {error}"),
        }
        Ok(ExitCode::SUCCESS)
    }
}

async fn ask_for_code() -> Result<String> {
    eprint!("Enter pairing code: ");
    let line = BufReader::new(tokio::io::stdin()).lines().next_line().await;
    Ok(line.map_err(|error| Error::local("stdin".as_ref(), error))?.unwrap_or_default())
}

/// Black on white, whatever the terminal's theme: phones do not read an inverted code.
fn drawn(qr: &QrPairing) -> String {
    let picture = QrCode::new(qr.text()).expect("the text is short").render::<Dense1x2>().build();
    picture.lines().map(|line| format!("\x1b[30;107m{line}\x1b[0m\n")).collect()
}
