//! `adbwire test`

use std::{
    path::PathBuf,
    process::ExitCode,
    time::{Duration, Instant},
};

use clap::value_parser;
use futures_util::{FutureExt, future::join_all};

use super::{interrupted, output};
use crate::{
    Client, Code, Device, Error, Result,
    android::{
        apps::Manifest,
        testing::{self, Evidence, Runner, TestEvent, TestReport},
    },
};

const JUNIT: &str = "junit.xml";
const PAGE: &str = "index.html";
const DEVICE_POLL: Duration = Duration::from_millis(500);

/// Run instrumented tests, and write JUnit XML, logs, frames and a report
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("tests").required(true).multiple(true))]
pub(super) struct Test {
    /// The app to install first. Repeat it for splits
    #[arg(long, value_name = "APK")]
    app: Vec<PathBuf>,
    /// The test APK to install, whose manifest names the runner
    #[arg(long, value_name = "APK", group = "tests")]
    test_apk: Option<PathBuf>,
    /// The runner, if it is installed already or is not the test APK's first
    #[arg(long, value_name = "PKG/CLASS", group = "tests")]
    runner: Option<Runner>,
    /// The folder for the results
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// An argument for the runner, such as `-e class com.example.LoginTest#works`
    #[arg(short = 'e', num_args = 2, value_names = ["KEY", "VALUE"], allow_hyphen_values = true)]
    arguments: Vec<String>,
    /// Share the tests among these devices [default: the one named by -s, or all that are ready]
    #[arg(long, value_name = "SERIALS", value_delimiter = ',')]
    devices: Vec<String>,
    /// Grant every runtime permission at install
    #[arg(short, long)]
    grant: bool,
    /// Frames to keep from before each failure; 0 leaves the screen unwatched
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u16).range(..=1000))]
    frames: u16,
    /// Seconds to wait for a device to appear and boot
    #[arg(long, value_name = "SECONDS", default_value_t = 300, value_parser = value_parser!(u64).range(1..=86_400))]
    ready_timeout: u64,
    /// Seconds that one test may take
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = value_parser!(u64).range(1..=86_400))]
    test_timeout: u64,
}

impl Test {
    pub async fn run(self, client: &Client) -> Result<ExitCode> {
        // However this process ends, an earlier run's pass must not be left to stand for it.
        self.write_reports(&[TestReport::not_run("adbwire", "the run did not finish")])?;
        let shards = self.run_shards(client).await.inspect_err(|error| {
            drop(self.write_reports(&[TestReport::not_run("adbwire", error)]));
        })?;
        self.write_reports(&shards)?;
        for shard in &shards {
            shard.warnings.iter().for_each(|warning| output::warn(format_args!("{}: {warning}", shard.device)));
        }
        output::say(format_args!("{}. Report: {}", TestReport::totals_of(&shards), self.out.join(PAGE).display()))?;
        match TestReport::failure_of(&shards) {
            Some(why) => output::warn(why),
            None => return Ok(ExitCode::SUCCESS),
        }
        Ok(ExitCode::FAILURE)
    }

    fn write_reports(&self, shards: &[TestReport]) -> Result<()> {
        crate::files::write(&self.out.join(JUNIT), testing::to_junit(shards).as_bytes())?;
        crate::files::write(&self.out.join(PAGE), testing::to_html(shards).as_bytes())
    }

    async fn run_shards(&self, client: &Client) -> Result<Vec<TestReport>> {
        let runner = self.runner()?;
        let deadline = Instant::now() + Duration::from_secs(self.ready_timeout);
        let devices = loop {
            match self.find_devices(client).await {
                Err(error) if error.is_outage() && Instant::now() < deadline => tokio::time::sleep(DEVICE_POLL).await,
                found => break found?,
            }
        };
        let interrupted = interrupted().shared();
        let evidence = Evidence { folder: self.out.clone(), frames: self.frames.into() };
        let run = async |(index, device): (usize, &Device)| {
            tokio::select! {
                prepared = self.prepare(device) => prepared?,
                () = interrupted.clone() => return Err(Error::new(Code::Cancelled, "the run was interrupted")),
            }
            let tests = device.tests().instrument(runner.clone()).shard(index, devices.len());
            let tests = self.arguments.chunks(2).fold(tests, |tests, pair| tests.argument(&pair[0], &pair[1]));
            let show = |event: &TestEvent| show(event, (devices.len() > 1).then_some(device.serial()));
            tests.stall_limit(Duration::from_secs(self.test_timeout)).record(&evidence, show, interrupted.clone()).await
        };
        let reports = join_all(devices.iter().enumerate().map(run)).await.into_iter().zip(&devices);
        Ok(reports
            .map(|(report, device)| report.unwrap_or_else(|error| TestReport::not_run(device.serial(), error)))
            .collect())
    }

    /// Reads every APK, so that a wrong path fails before any wait for a device.
    fn runner(&self) -> Result<Runner> {
        self.app.iter().try_for_each(|apk| Manifest::read(apk).map(drop))?;
        let manifest = self.test_apk.as_deref().map(Manifest::read).transpose()?;
        match (&self.runner, manifest) {
            (Some(runner), _) => Ok(runner.clone()),
            (None, Some(Manifest { package, runner: Some(class), .. })) => format!("{package}/{class}").parse(),
            (None, _) => Err(Error::invalid("the test APK declares no instrumentation")
                .with_hint("give the APK that `assembleAndroidTest` builds, or name a --runner")),
        }
    }

    async fn find_devices(&self, client: &Client) -> Result<Vec<Device>> {
        let mut serials = self.devices.clone();
        if serials.is_empty() {
            match client.only_device().await {
                Err(error) if error.code() == Code::MultipleDevices => {}
                only => return Ok(vec![only?]),
            }
            serials =
                client.devices().await?.into_iter().filter(|it| it.problem.is_none()).map(|it| it.serial).collect();
        }
        let mut devices = Vec::<Device>::new();
        for serial in serials {
            let device = client.device(&serial).await?;
            // A second run on one device would kill the first.
            if devices.iter().all(|known| known.serial() != device.serial()) {
                devices.push(device);
            }
        }
        if devices.is_empty() { Err(Error::new(Code::NoDevices, "no device is ready")) } else { Ok(devices) }
    }

    async fn prepare(&self, device: &Device) -> Result<()> {
        device.wait_until_ready(Duration::from_secs(self.ready_timeout)).await?;
        for apks in [&self.app[..], self.test_apk.as_slice()].into_iter().filter(|apks| !apks.is_empty()) {
            let installed = device.apps().install_splits(apks).allow_test(true).grant_permissions(self.grant).await?;
            eprintln!("{}: {installed}", device.serial());
        }
        Ok(())
    }
}

fn show(event: &TestEvent, device: Option<&str>) {
    let TestEvent::Finished(test) = event else { return };
    let device = device.map(|serial| format!(" on {serial}")).unwrap_or_default();
    let why = if test.status.is_failure() { format!("\n        {}", test.message()) } else { String::new() };
    // The results go to files, so the run goes on if nobody reads this.
    drop(output::say(format_args!("{:7} {} ({:.2} s{device}){why}", test.status, test.id, test.elapsed.as_secs_f32())));
}
