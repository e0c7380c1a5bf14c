//! Keeping each test's log, and the frames that led up to a failure.

use std::{
    collections::{HashMap, VecDeque},
    fs::{self, File},
    io::{self, BufWriter, Read, Seek, SeekFrom, Write},
    ops::Range,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use futures_util::FutureExt;

use super::{Instrumentation, TestEvent, TestId, TestReport};
use crate::{
    Error, Result,
    android::{
        logs::{Item, Time},
        screen::{Encoded, Timed},
    },
    secrets::blanked,
};

const WHOLE_LOG: &str = "logcat.txt";
/// Few and small, so that watching barely slows the tests.
const FRAME_INTERVAL: Duration = Duration::from_millis(333);
const FRAME_SIDE: u32 = 800;
const FRAME_QUALITY: u8 = 80;
/// The log and the runner's reports travel apart, and either may arrive this much before the other.
const SKEW: Duration = Duration::from_millis(250);
const LONGEST_NAME: usize = 120;

/// Where a run's logs and frames go. Each device gets a folder inside.
#[derive(Debug, Clone)]
pub struct Evidence {
    /// The folder that a report's paths are relative to.
    pub folder: PathBuf,
    /// How many frames to keep from before each failure. With 0 the screen is not watched.
    pub frames: usize,
}

impl Instrumentation {
    /// Runs the tests while recording the log and the screen, and tells `observer` of each start and end.
    ///
    /// If `cancel` resolves, the tests are stopped and the report covers those so far.
    pub async fn record(
        self,
        evidence: &Evidence,
        mut observer: impl FnMut(&TestEvent),
        cancel: impl Future<Output = ()>,
    ) -> Result<TestReport> {
        let device = self.device.clone();
        let own = PathBuf::from(file_name(device.serial()));
        let folder = evidence.folder.join(&own);
        let on_disk = |error| Error::local(&folder, error);
        let mut spool = prepare(&folder).and_then(|()| Spool::create(&folder.join(WHOLE_LOG))).map_err(on_disk)?;
        let mut warnings = Vec::new();
        let mut warn = |what: &str, error: Error| warnings.push(format!("{what}: {}", error.message()));
        let (mut watching, mut recent) = (None, VecDeque::<Timed<Encoded>>::new());
        if evidence.frames > 0 {
            let mut frames =
                device.screen().frames().max_side(FRAME_SIDE).interval(FRAME_INTERVAL).jpegs(FRAME_QUALITY);
            recent.extend(frames.next().await.and_then(|first| first.map_err(|error| warn("no frames", error)).ok()));
            watching = Some(frames);
        }
        let mut log = device.logs().follow().reader().await.map_err(|error| warn("no log", error)).ok();
        let clock = log.as_ref().map(|log| log.clock()).unwrap_or_default();

        let mut run = self.start().await?;
        let (mut spans, mut frame_files) = (Vec::<Range<Instant>>::new(), Vec::new());
        let mut cancel = std::pin::pin!(cancel.fuse());
        // One future for the whole run: a read that each test's news cancelled would start `logcat` over and over.
        let logging = async {
            let reader = log.as_mut()?;
            loop {
                if let Err(error) = reader.read(|item| spool.add(item, clock)).await {
                    log = None;
                    return Some(error);
                }
            }
        };
        let mut logging = Box::pin(logging.fuse());
        loop {
            tokio::select! {
                event = run.next() => {
                    let Some(event) = event else { break };
                    observer(&event);
                    let TestEvent::Finished(test) = event else {
                        // The newest is what the screen showed as this test began.
                        recent.drain(..recent.len().saturating_sub(1));
                        continue;
                    };
                    spans.push(Instant::now() - test.elapsed..Instant::now());
                    let (stem, mut files) = (stem(spans.len(), &test.id), Vec::new());
                    for (frame, number) in recent.iter().filter(|_| test.status.is_failure()).zip(1..) {
                        let file = own.join(format!("{stem}-{number:02}.jpg"));
                        match crate::files::write(&evidence.folder.join(&file), &frame.picture.bytes) {
                            Ok(()) => files.push(file),
                            Err(error) => warn("a frame was not saved", error),
                        }
                    }
                    frame_files.push(files);
                }
                Some(frame) = async { watching.as_mut()?.next().await } => {
                    recent.extend(frame.map_err(|error| warn("frames stopped", error)));
                    recent.drain(..recent.len().saturating_sub(evidence.frames));
                }
                Some(error) = &mut logging => warn("the log stopped", error),
                () = &mut cancel => run.abort("the run was interrupted"),
            }
        }
        drop((watching, logging));
        let mut report = run.finish().await;
        if let Some(mut log) = log {
            log.stop_at_end();
            while log.read(|item| spool.add(item, clock)).await.map_err(|error| warn("the log stopped", error))
                == Ok(true)
            {}
        }

        report.log = Some(own.join(WHOLE_LOG));
        for (number, ((test, span), frames)) in (1..).zip(report.tests.iter_mut().zip(spans).zip(frame_files)) {
            let file = own.join(format!("{}.log", stem(number, &test.id)));
            let copied = spool.copy_part(&test.id, span, &evidence.folder.join(&file));
            test.log = copied.map(|()| file).map_err(|error| warn("a log was not saved", on_disk(error))).ok();
            test.frames = frames;
        }
        spool.flush().unwrap_or_else(|error| warn("the log was not saved", on_disk(error)));
        warnings.dedup();
        report.warnings.extend(warnings);
        Ok(report)
    }
}

/// The run's log on disk, with what is needed to cut it into tests afterwards.
struct Spool {
    file: BufWriter<File>,
    length: u64,
    failure: Option<io::ErrorKind>,
    /// The length at moments a little apart.
    arrivals: Vec<(Instant, u64)>,
    /// What lies between the runner's own lines about each test, by JUnit's name for it. An open range ends at `MAX`.
    marked: HashMap<String, VecDeque<Range<u64>>>,
    open: Option<String>,
}

impl Spool {
    fn create(path: &Path) -> io::Result<Self> {
        let file = BufWriter::new(File::options().read(true).write(true).create(true).truncate(true).open(path)?);
        Ok(Self { file, length: 0, failure: None, arrivals: Vec::new(), marked: HashMap::new(), open: None })
    }

    fn add(&mut self, item: Item, clock: Time) {
        let (start, text) = (self.length, blanked(&format!("{}\n", item.to_event(clock))));
        self.failure = self.failure.or(self.file.write_all(text.as_bytes()).err().map(|error| error.kind()));
        self.length += text.len() as u64;
        if self.arrivals.last().is_none_or(|(time, _)| time.elapsed() > SKEW / 10) {
            self.arrivals.push((Instant::now(), start));
        }
        let Item::Record(record) = item else { return };
        if record.tag != b"TestRunner" {
            return;
        }
        match String::from_utf8_lossy(record.message).trim_end().split_once(": ") {
            Some(("started", test)) => {
                self.close(start);
                self.marked.entry(blanked(test)).or_default().push_back(start..u64::MAX);
                self.open = Some(blanked(test));
            }
            Some(("finished", _)) => self.close(self.length),
            _ => {}
        }
    }

    fn close(&mut self, end: u64) {
        if let Some(range) = self.open.take().and_then(|test| self.marked.get_mut(&test)?.back_mut()) {
            range.end = end;
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.failure.map_or_else(|| self.file.flush(), |kind| Err(kind.into()))
    }

    /// Copies what the runner marked as this test's, or else what arrived while it ran.
    fn copy_part(&mut self, test: &TestId, span: Range<Instant>, to: &Path) -> io::Result<()> {
        self.flush()?;
        let marked = self.marked.get_mut(&format!("{}({})", test.name, test.class)).and_then(VecDeque::pop_front);
        let range = marked.unwrap_or_else(|| {
            let first = self.arrivals.partition_point(|(time, _)| *time + SKEW < span.start);
            let last = self.arrivals.partition_point(|(time, _)| *time <= span.end + SKEW);
            let [start, end] = [first, last].map(|at| self.arrivals.get(at).map_or(self.length, |(_, length)| *length));
            start..end
        });
        let file = self.file.get_mut();
        file.seek(SeekFrom::Start(range.start))?;
        io::copy(&mut file.take(range.end - range.start), &mut File::create(to)?).map(drop)
    }
}

/// Makes the folder, and removes the files of an earlier run, which would pass for this one's.
fn prepare(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        let is_numbered =
            name.split_once('-').is_some_and(|(number, _)| number.len() >= 4 && number.parse::<u32>().is_ok());
        if is_numbered && (name.ends_with(".log") || name.ends_with(".jpg")) {
            fs::remove_file(folder.join(name))?;
        }
    }
    Ok(())
}

/// The number keeps names apart, however they are shortened.
fn stem(number: usize, test: &TestId) -> String {
    let class = test.class.rsplit('.').next().unwrap_or_default();
    format!("{number:04}-{}", file_name(&format!("{class}-{}", test.name)))
}

/// Safe as a file name on every system, and in a URL.
fn file_name(text: &str) -> String {
    text.chars().take(LONGEST_NAME).map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).collect()
}
