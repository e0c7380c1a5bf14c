//! `peers ADDRESS KEY FOLDER`: prints `job client milliseconds` for each run of each job.
//!
//! Every client keeps one connection, and is used in the quickest way that its API offers.

use std::{path::Path, time::Duration, time::Instant};

use adb_client::ADBDeviceExt;
use futures_util::{TryStreamExt, future::join_all};

const SMALL_FILES: &str = "/sdcard/small";

async fn time(job: &str, client: &str, work: impl Future<Output = ()>) {
    // No job pays for what the one before it left the device doing, such as starting a spare shell.
    tokio::time::sleep(Duration::from_millis(10)).await;
    let began = Instant::now();
    work.await;
    println!("{job} {client} {}", began.elapsed().as_secs_f64() * 1e3);
}

#[tokio::main]
async fn main() {
    let [_, address, key, folder] = &std::env::args().collect::<Vec<_>>()[..] else { panic!("three arguments") };
    let socket: std::net::SocketAddr = address.parse().unwrap();
    let client = adbwire::Client::builder().discovery(false).key_file(key).build().unwrap();
    let ours = client.device(address).await.unwrap();
    let rsadb_key = rsadb::auth::load_or_generate(&rsadb::auth::default_key_paths().unwrap(), "bench").unwrap();
    let transport = rsadb::transport::tcp::connect(socket).await.unwrap();
    let rsadb =
        rsadb::Device::new(rsadb::Session::connect(transport, &rsadb_key, Duration::from_secs(5)).await.unwrap());
    let adb_client = adb_client::tcp::ADBTcpDevice::new_with_custom_private_key(socket, key).unwrap();

    let our_shell = async || assert_eq!(ours.shell("echo hi").await.unwrap().stdout, b"hi\n");
    let our_query = async || assert_eq!(ours.query(adbwire::command!("echo", "hi")).await.unwrap(), "hi\n");
    // It fails when a command ends before its input is closed. Those runs count as if they had worked.
    let rsadb_shell = async || match rsadb.shell("echo hi").await {
        Err(rsadb::Error::StreamClosed) => {}
        output => assert_eq!(output.unwrap().stdout_text(), "hi\n"),
    };
    for _ in 0..101 {
        time("echo", "shell", our_shell()).await;
        time("echo", "query", our_query()).await;
        time("echo", "rsadb", rsadb_shell()).await;
    }
    for _ in 0..11 {
        time("echo", "adb_client", async {
            let mut output = Vec::new();
            adb_client.shell_command("echo hi", Some(&mut output), None).unwrap();
            assert_eq!(output, b"hi\n");
        })
        .await;
        time("echo64", "shell", async { drop(join_all((0..64).map(|_| our_shell())).await) }).await;
        time("echo64", "query", async { drop(join_all((0..64).map(|_| our_query())).await) }).await;
        time("echo64", "rsadb", async { drop(join_all((0..64).map(|_| rsadb_shell())).await) }).await;
    }

    let names: Vec<_> = (0..300).map(|number| format!("{number}.txt")).collect();
    for run in 0..5 {
        let fresh = |client: &str| {
            let folder = Path::new(folder).join(format!("{client}-{run}"));
            std::fs::create_dir_all(&folder).map(|()| folder).unwrap()
        };
        let into = fresh("adbwire");
        time("pull", "adbwire", async { assert_eq!(ours.pull(SMALL_FILES, into).await.unwrap().files, 300) }).await;
        let into = fresh("rsadb");
        time("pull", "rsadb", async {
            let mut sync = rsadb.sync().await.unwrap();
            sync.list(SMALL_FILES).await.unwrap();
            for name in &names {
                let chunks = sync.pull(&format!("{SMALL_FILES}/{name}")).await.unwrap().try_collect::<Vec<_>>().await;
                std::fs::write(into.join(name), chunks.unwrap().concat()).unwrap();
            }
        })
        .await;
        // It takes long enough for one run to tell.
        if run == 0 {
            let into = fresh("adb_client");
            time("pull", "adb_client", async {
                for name in &names {
                    let mut file = std::fs::File::create(into.join(name)).unwrap();
                    adb_client.pull(&format!("{SMALL_FILES}/{name}"), &mut file).unwrap();
                }
            })
            .await;
        }
    }
}
