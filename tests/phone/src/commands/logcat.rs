//! `logcat`, and `log`.

use std::time::Duration;

use super::{Options, number};
use crate::model::{Record, format_time};
use crate::{Buffer, Exit, Process, Stop};

const BUFFERS: [(&str, Buffer); 6] = [
    ("main", Buffer::Main),
    ("radio", Buffer::Radio),
    ("events", Buffer::Events),
    ("system", Buffer::System),
    ("crash", Buffer::Crash),
    ("kernel", Buffer::Kernel),
];
const PRIORITIES: &str = "VDIWEFS";

pub(super) fn write(process: &mut Process, arguments: &[&str]) -> Exit {
    let options = Options::parse(arguments, "-p= -t=")?;
    let priority = options.value("-p").unwrap_or("i").to_uppercase().chars().find(|c| "VDIWEF".contains(*c));
    let (tag, message) = (options.value("-t").unwrap_or("log"), options.operands.join(" "));
    process.model().log_text(Buffer::Main, process.task.pid, priority.ok_or(Stop::Unknown)?, tag, &message);
    Ok(0)
}

pub(super) fn run(process: &mut Process, arguments: &[&str]) -> Exit {
    let api = process.api();
    let options =
        Options::parse_at(api, arguments, &[(1, "-B -b= -c -d -s -t= -T= -v="), (24, "--pid="), (31, "--uid=")])?;
    if options.has("-c") {
        let mut model = process.model();
        model.log_start = model.log.len();
        return Ok(0);
    }
    let buffers = buffers(&options)?;
    let pid: Option<u32> = options.number("--pid")?;
    let uids =
        options.value("--uid").map(|list| list.split(',').map(number).collect::<Result<Vec<u32>, _>>()).transpose()?;
    let wanted = |it: &&Record| {
        buffers.contains(&it.buffer)
            && pid.is_none_or(|pid| pid == it.pid)
            && uids.as_ref().is_none_or(|uids| uids.contains(&it.uid))
    };
    let mut next = 0;
    let mut unread = |from: Option<&str>| -> Result<Vec<Record>, Stop> {
        let model = process.model();
        let start = std::mem::replace(&mut next, model.log.len()).max(model.log_start);
        let mut records = model.log[start..].iter().filter(wanted).collect();
        from.map_or(Ok(()), |from| keep_from(&mut records, from, api))?;
        Ok(records.into_iter().cloned().collect())
    };
    let mut records = unread(options.value("-t").or(options.value("-T")))?;
    let mut printer = Printer::new(&options, api)?;
    loop {
        process.out(records.iter().map(|record| printer.print(record)).collect::<Vec<_>>().concat())?;
        if options.has("-d") || options.has("-t") {
            return Ok(0);
        }
        process.sleep(Duration::from_millis(3))?;
        if std::mem::take(&mut process.faults().drop_log_reader) {
            return process.fail(1, "logcat: Unexpected EOF!");
        }
        records = unread(None)?;
    }
}

fn buffers(options: &Options) -> Result<Vec<Buffer>, Stop> {
    let names = if options.has("-b") { options.values("-b").join(",") } else { "default".into() };
    let names = names.replace("default", "main,system,crash").replace("all", "main,radio,events,system,crash");
    names.split(',').map(|name| BUFFERS.iter().find(|it| it.0 == name).map(|it| it.1).ok_or(Stop::Unknown)).collect()
}

/// Keeps the last so many records, or those from a time on.
fn keep_from(records: &mut Vec<&Record>, start: &str, api: u32) -> Result<(), Stop> {
    let Some((whole, fraction)) = start.split_once('.') else {
        records.drain(..records.len().saturating_sub(number::<usize>(start)?.max(1)));
        return Ok(());
    };
    let format = match whole.matches('-').count() {
        0 if api >= 24 => {
            let start = Duration::new(number(whole)?, number(&format!("{fraction:0<9}"))?);
            records.retain(|it| it.time >= start);
            return Ok(());
        }
        1 => "%m-%d %T",
        2 if api >= 24 => "%F %T",
        _ => return Err(Stop::Unknown),
    };
    // Times of one format and width sort as text.
    let start = format!("{whole:0>20}.{fraction:0<9}");
    records.retain(|it| format!("{:0>20}.{:09}", format_time(it.time, format), it.time.subsec_nanos()) >= start);
    Ok(())
}

struct Printer<'a> {
    api: u32,
    /// None for binary records.
    format: Option<&'a str>,
    epoch: bool,
    /// The least priority shown, by tag. `*` stands for the others.
    filters: Vec<(&'a str, usize)>,
    begun: Vec<Buffer>,
}

impl<'a> Printer<'a> {
    fn new(options: &Options<'a>, api: u32) -> Result<Self, Stop> {
        let mut printer = Self {
            api,
            format: Some(if api < 23 { "brief" } else { "threadtime" }),
            epoch: false,
            filters: Vec::new(),
            begun: Vec::new(),
        };
        for format in options.values("-v").into_iter().flat_map(|list| list.split(',')) {
            match format {
                "brief" | "raw" | "time" | "threadtime" => printer.format = Some(format),
                "epoch" if api >= 24 => printer.epoch = true,
                _ => return Err(Stop::Unknown),
            }
        }
        printer.format.take_if(|_| options.has("-B"));
        for filter in options.has("-s").then_some("*:S").into_iter().chain(options.operands.iter().copied()) {
            let (tag, priority) = filter.split_once(':').unwrap_or((filter, "V"));
            printer.filters.push((tag, PRIORITIES.find(&priority.to_uppercase()).ok_or(Stop::Unknown)?));
        }
        Ok(printer)
    }

    fn print(&mut self, record: &Record) -> Vec<u8> {
        let Record { buffer, time, pid, uid, priority, tag, message, payload } = record;
        let Some(format) = self.format else {
            let header_len = if self.api >= 24 { 28 } else { 24 };
            let lengths = payload.len() as u32 | (header_len as u32) << 16;
            let header = [lengths, *pid, *pid, time.as_secs() as u32, time.subsec_nanos(), *buffer as u32, *uid];
            return [&header.map(u32::to_le_bytes).as_flattened()[..header_len], payload].concat();
        };
        let mut text = String::new();
        if !self.begun.contains(buffer) {
            self.begun.push(*buffer);
            text = format!("--------- beginning of {}\n", BUFFERS.iter().find(|it| it.1 == *buffer).expect("listed").0);
        }
        let least = |tag: &str| self.filters.iter().rfind(|filter| filter.0 == tag).map(|filter| filter.1);
        if PRIORITIES.find(*priority) >= least(tag).or(least("*")) {
            let time = format_time(*time, if self.epoch { "%s.%3f" } else { "%m-%d %T.%3f" });
            let prefix = match format {
                "brief" => format!("{priority}/{tag:8}({pid:5}): "),
                "time" => format!("{time} {priority}/{tag:8}({pid:5}): "),
                "threadtime" => format!("{time} {pid:5} {pid:5} {priority} {tag:8}: "),
                _ => String::new(),
            };
            text.extend(message.split('\n').map(|line| format!("{prefix}{line}\n")));
        }
        text.into()
    }
}
