//! Waits for the device, then runs every installed test runner and prints each result as it comes.

use std::{process::ExitCode, time::Duration};

use adbwire::android::testing::{TestEvent, TestReport};

#[tokio::main]
async fn main() -> adbwire::Result<ExitCode> {
    let client = adbwire::Client::new()?;
    let device = client.only_device().await?;
    device.wait_until_ready(Duration::from_secs(120)).await?;
    let mut reports = Vec::new();
    for (runner, _) in device.tests().runners().await? {
        let mut run = device.tests().instrument(runner).start().await?;
        while let Some(event) = run.next().await {
            if let TestEvent::Finished(test) = event {
                println!("{} {}", test.status, test.id);
            }
        }
        reports.push(run.finish().await);
    }
    client.close().await;
    let failure = TestReport::failure_of(&reports).inspect(|why| eprintln!("{why}"));
    Ok(if failure.is_some() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
