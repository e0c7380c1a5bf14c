use futures_util::future::join_all;

use crate::prelude::*;

#[tokio::test]
async fn one_client_holds_64_devices_and_1000_streams() {
    let phones: Vec<_> = (0..64).map(|_| Phone::start()).collect();
    let host = Host::new();
    let client = host.client();
    let devices = join_all(phones.iter().map(async |phone| client.device(&phone.serial()).await.unwrap())).await;
    let start =
        async |number: usize| devices[number % 64].shell("read line; echo $line").stdin().spawn().await.unwrap();
    let processes = join_all((0..1000).map(start)).await;
    assert_eq!(phones.iter().map(Phone::open_streams).sum::<usize>(), 1000);
    assert!(phones.iter().all(|phone| phone.connections() == 1));
    let finish = |(number, mut process): (usize, adbwire::Process)| async move {
        process.take_stdin().unwrap().write(format!("{number}\n").as_bytes()).await.unwrap();
        assert_eq!(process.output().await.unwrap().text(), format!("{number}\n"));
    };
    join_all(processes.into_iter().enumerate().map(finish)).await;
}
