//! `adbwire logcat`

mod print;
mod select;

use std::{io::IsTerminal, process::ExitCode};

use regex_lite::Regex;

use self::{
    print::Printer,
    select::{Selection, TagRules},
};
use super::{output, shell};
use crate::{
    Client, Code, Command, Device, Error, Result,
    android::{
        PackageName,
        logs::{Buffer, Filter, Item, Start},
    },
    command,
};

/// Print the log, and keep following it through lost links
#[derive(clap::Args)]
#[command(args_override_self = true)]
pub(super) struct Logcat {
    /// TAG:PRIORITY rules, such as `MyApp:D '*:S'` [default: ANDROID_LOG_TAGS]
    filters: Vec<String>,
    /// Only this app, across its restarts and processes, with the system's reports about it
    #[arg(long)]
    package: Option<PackageName>,
    /// One JSON object a line
    #[arg(long)]
    json: bool,
    /// main, system, crash, radio, events, default or all
    #[arg(short, long = "buffer", value_name = "NAME", value_delimiter = ',')]
    buffers: Vec<String>,
    /// brief, long, process, raw, tag, thread, threadtime or time; and color, epoch, uid, usec or year
    #[arg(short = 'v', long = "format", value_name = "FORMAT", value_delimiter = ',')]
    formats: Vec<String>,
    /// Print what the log holds, and exit
    #[arg(short)]
    dump: bool,
    /// As -T, and exit at the end
    #[arg(short = 't', value_name = "COUNT|TIME", conflicts_with = "from")]
    tail: Option<String>,
    /// Begin this many messages back, or at 'MM-DD hh:mm:ss.mmm', 'YYYY-MM-DD hh:mm:ss.mmm' or SECONDS.mmm
    #[arg(short = 'T', value_name = "COUNT|TIME")]
    from: Option<String>,
    /// Silence every tag that no rule names
    #[arg(short)]
    silent: bool,
    /// Only this process
    #[arg(long)]
    pid: Option<u32>,
    /// Only these user ids
    #[arg(long = "uid", value_name = "UIDS", value_delimiter = ',')]
    uids: Vec<u32>,
    /// Only messages that match
    #[arg(short = 'e', long, value_name = "REGEX")]
    regex: Option<Regex>,
    /// Exit after this many messages
    #[arg(short, long, value_name = "COUNT", value_parser = clap::value_parser!(u64).range(1..))]
    max_count: Option<u64>,
    #[command(flatten)]
    on_device: OnDevice,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Options that hand the command to the device's own logcat")]
struct OnDevice {
    /// Erase the log, for everyone
    #[arg(short, long)]
    clear: bool,
    /// Print the buffers' sizes, or with a value set them
    #[arg(short = 'g', long, num_args = 0..=1, require_equals = true, value_name = "SIZE")]
    buffer_size: Option<Option<String>>,
    /// Set the buffers' size
    #[arg(short = 'G', value_name = "SIZE")]
    set_size: Option<String>,
    /// Print statistics
    #[arg(short = 'S', long)]
    statistics: bool,
    /// Print the prune rules
    #[arg(short, long)]
    prune: bool,
    /// Set the prune rules
    #[arg(short = 'P', value_name = "RULES")]
    set_prune: Option<String>,
    /// The log from before the last reboot
    #[arg(short = 'L', long)]
    last: bool,
    /// Binary records
    #[arg(short = 'B', long)]
    binary: bool,
    /// A divider at each change of buffer
    #[arg(short = 'D', long)]
    dividers: bool,
    /// With -e and -m, also print what does not match
    #[arg(long)]
    print: bool,
    /// Sleep until the buffer is about to wrap
    #[arg(long)]
    wrap: bool,
    /// Write to this file on the device
    #[arg(short, long)]
    file: Option<String>,
    /// Rotate that file at this size
    #[arg(short, long, value_name = "KB")]
    rotate_kbytes: Option<String>,
    /// Keep this many rotated files
    #[arg(short = 'n', long, value_name = "COUNT")]
    rotate_count: Option<String>,
}

impl Logcat {
    pub async fn run(mut self, client: &Client) -> Result<ExitCode> {
        if self.filters.is_empty() {
            self.filters.extend(std::env::var("ANDROID_LOG_TAGS").ok().filter(|tags| !tags.trim().is_empty()));
        }
        let rules =
            TagRules::parse(self.silent.then_some("*:S").into_iter().chain(self.filters.iter().map(|it| &**it)))?;
        let printer = Printer::new(&self.formats, self.json, std::io::stdout().is_terminal());
        match (self.known_buffers(), printer) {
            (Some(buffers), Some(printer)) if self.on_device.words().is_empty() => {
                self.follow(&client.only_device().await?, buffers, rules, printer).await
            }
            _ if self.json || self.package.is_some() => {
                let error =
                    Error::invalid("--json and --package cannot be used with what only the device's logcat does");
                Err(error.with_hint("see `adbwire logcat --help` for the options, formats and buffers that they take"))
            }
            _ => shell::relay(&mut client.only_device().await?.spawn(self.device_command()).await?, false).await,
        }
    }

    async fn follow(
        self,
        device: &Device,
        buffers: Vec<Buffer>,
        rules: TagRules,
        mut printer: Printer,
    ) -> Result<ExitCode> {
        if !self.uids.is_empty() && device.api_level().await? < 24 {
            return Err(
                Error::new(Code::Unsupported, "before Android 7 the log has no user ids").with_hint("use --package")
            );
        }
        let start = match self.tail.as_ref().or(self.from.as_ref()) {
            Some(text) => select::start(text, device).await?,
            None => Start::Oldest,
        };
        printer.dividers &= buffers.len() > 1;
        let follow =
            device.logs().follow().buffers(buffers).start(start).filter(Filter { pid: self.pid, ..Filter::default() });
        let mut reader = self.package.iter().cloned().fold(follow, |follow, it| follow.package(it)).reader().await?;
        if let Some(package) = self.package.filter(|_| !reader.package_is_installed()) {
            eprintln!("adbwire: {package} is not installed now");
        }
        if self.dump || self.tail.is_some() {
            reader.stop_at_end();
        }
        let selection = Selection { rules, uids: self.uids, regex: self.regex };
        let mut left = self.max_count.unwrap_or(u64::MAX);
        loop {
            let (clock, mut text) = (reader.clock(), Vec::new());
            let more = reader.read(|item| match item {
                Item::Record(record) if left > 0 && selection.admits(&record) => {
                    left -= 1;
                    printer.record(&record, clock, &mut text);
                }
                Item::Gap(gap) if left > 0 => printer.gap(gap, &mut text),
                _ => {}
            });
            let more = more.await;
            if !text.is_empty() && !output::send(text).await? || left == 0 || !more? {
                return Ok(ExitCode::SUCCESS);
            }
        }
    }

    /// `None` if one is a buffer that only the device can print.
    fn known_buffers(&self) -> Option<Vec<Buffer>> {
        let mut wanted = Vec::new();
        for name in self.buffers.iter().map(String::as_str).chain(self.buffers.is_empty().then_some("default")) {
            match name {
                "all" => wanted.extend(Buffer::ALL),
                "default" => wanted.extend([Buffer::Main, Buffer::System, Buffer::Crash]),
                _ => wanted.push(Buffer::ALL.into_iter().find(|buffer| buffer.name() == name)?),
            }
        }
        Some(Buffer::ALL.into_iter().filter(|buffer| wanted.contains(buffer)).collect())
    }

    fn device_command(&self) -> Command {
        let uids: Vec<_> = self.uids.iter().map(u32::to_string).collect();
        command!("logcat")
            .args(self.on_device.words())
            .args(self.buffers.iter().flat_map(|name| ["-b", name]))
            .args(self.formats.iter().flat_map(|name| ["-v", name]))
            .args(flags(&[("-d", self.dump), ("-s", self.silent)]))
            .args(values([("-t", self.tail.as_deref()), ("-T", self.from.as_deref())]))
            .args(values([("-e", self.regex.as_ref().map(Regex::as_str))]))
            .args(self.max_count.map(|count| format!("-m{count}")))
            .args(self.pid.map(|pid| format!("--pid={pid}")))
            .args((!uids.is_empty()).then(|| format!("--uid={}", uids.join(","))))
            .args(&self.filters)
    }
}

impl OnDevice {
    fn words(&self) -> Vec<&str> {
        let mut words = flags(&[
            ("-c", self.clear),
            ("-g", self.buffer_size == Some(None)),
            ("-S", self.statistics),
            ("-p", self.prune),
            ("-L", self.last),
            ("-B", self.binary),
            ("-D", self.dividers),
            ("--print", self.print),
            ("--wrap", self.wrap),
        ]);
        words.extend(values([
            ("-G", self.set_size.as_deref().or(self.buffer_size.as_ref().and_then(Option::as_deref))),
            ("-P", self.set_prune.as_deref()),
            ("-f", self.file.as_deref()),
            ("-r", self.rotate_kbytes.as_deref()),
            ("-n", self.rotate_count.as_deref()),
        ]));
        words
    }
}

fn flags(flags: &[(&'static str, bool)]) -> Vec<&'static str> {
    flags.iter().filter(|(_, given)| *given).map(|(flag, _)| *flag).collect()
}

fn values<'a, const N: usize>(options: [(&'a str, Option<&'a str>); N]) -> impl Iterator<Item = &'a str> {
    options.into_iter().filter_map(|(option, value)| Some([option, value?])).flatten()
}
