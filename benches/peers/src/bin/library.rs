//! `library JOB [ARGUMENTS]`: does one job on `ANDROID_SERIAL` through the library, for the benchmark to time.

use adbwire::android::{files::Grep, logs::Query};

#[tokio::main]
async fn main() -> adbwire::Result<()> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let device = adbwire::Client::builder().discovery(false).build()?.only_device().await?;
    let amount = match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["jpeg"] => device.screen().capture().await?.fit(1280).to_jpeg(80).len(),
        ["png"] => device.screen().capture().await?.to_png().len(),
        ["tree"] => device.ui().snapshot().await?.to_string().len(),
        ["dumpsys", service] => device.dumpsys(&[service]).await?.len(),
        ["log"] => device.logs().read(Query::default()).await?.entries.len(),
        ["list", path] => device.files().list(&path.parse()?, true).await?.entries.len(),
        ["pull", from, to] => device.pull(from, to).await?.files as usize,
        ["push", from, to] => device.push(from, to).await?.files as usize,
        ["grep", path, pattern] => {
            let grep = Grep { pattern, fixed: true, ignore_case: false, depth: None, first_only: false, limit: 100 };
            device.files().grep(&path.parse()?, &grep).await.map(|_| 1)?
        }
        _ => panic!("an unknown job: {words:?}"),
    };
    assert!(amount > 0);
    Ok(())
}
