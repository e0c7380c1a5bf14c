//! Saves a screenshot, then follows the log until the first error.

use adbwire::android::logs::{LogEvent, Priority};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = adbwire::Client::new()?.only_device().await?;
    std::fs::write("screen.png", device.screen().capture().await?.to_png())?;
    let mut log = device.logs().follow().await?;
    while let Some(event) = log.next().await.transpose()? {
        println!("{event}");
        if matches!(event, LogEvent::Entry(entry) if entry.priority >= Priority::Error) {
            break;
        }
    }
    Ok(())
}
