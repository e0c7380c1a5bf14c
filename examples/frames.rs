//! Takes ten frames as a `Stream`, and prints the size of each.

use futures_util::{StreamExt, TryStreamExt};

#[tokio::main]
async fn main() -> adbwire::Result<()> {
    let client = adbwire::Client::new()?;
    let device = client.only_device().await?;
    let mut frames = device.screen().frames().max_side(640).unchanged(true).jpegs(80).take(10);
    while let Some(frame) = frames.try_next().await? {
        println!("{}x{}, {} bytes", frame.picture.width, frame.picture.height, frame.picture.bytes.len());
    }
    client.close().await;
    Ok(())
}
