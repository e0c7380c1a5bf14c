//! Result handles. What does not fit in an answer is kept in memory, and what a caller names is kept on disk.

use std::{collections::VecDeque, ops::RangeInclusive};

use jiff::Timestamp;
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{Call, Caller, Reply};
use crate::{
    Code, Error, Result,
    store::results::{LARGEST, Results, Summary},
};

/// In seconds.
pub(super) const LIFETIMES: RangeInclusive<u64> = 60..=604_800;
const DEFAULT_LIFETIME: u64 = 43_200;
const OVERFLOW_COUNT: usize = 20;
const OVERFLOW_BYTES: usize = 2 * LARGEST;
/// Room for the line that says what was left out.
const NOTE: usize = 200;

/// The name and lifetime that a caller gave a result.
pub(crate) struct Handle {
    name: String,
    seconds: u64,
}

/// One client's latest answers that were cut, whole.
#[derive(Default)]
struct Overflow(Mutex<(u64, VecDeque<(Summary, String)>)>);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Listed {
    tool: String,
    name: String,
    uri: String,
    bytes: usize,
    age_s: i64,
    /// An answer that was cut lasts until newer ones push it out.
    left_s: Option<i64>,
}

impl Handle {
    pub(super) fn parse(name: &Value, seconds: &Value) -> Result<Option<Self>> {
        name.as_str().map(|name| Self::new(name, seconds.as_u64())).transpose()
    }

    pub fn new(name: &str, seconds: Option<u64>) -> Result<Self> {
        if !(1..=32).contains(&name.len()) || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)) {
            return Err(Error::invalid("`result_handle` must be 1 to 32 letters, digits, `_` or `-`"));
        }
        Ok(Self { name: name.into(), seconds: seconds.unwrap_or(DEFAULT_LIFETIME) })
    }
}

pub(super) fn namespace(credential: Option<&str>) -> String {
    let hash = |token| format!("{:016x}", u64::from_be_bytes(*Sha256::digest(token).first_chunk().expect("32 bytes")));
    credential.map_or("local".into(), hash)
}

impl Caller {
    pub(super) fn results(&self) -> Results {
        self.toolbox.client.store().results(&self.namespace)
    }

    /// Stores text and returns its URI.
    pub async fn store_result(&self, tool: &str, handle: Handle, text: String) -> Result<String> {
        self.results().put(short(tool), &handle.name, text, handle.seconds).await?;
        Ok(uri(short(tool), &handle.name))
    }

    pub async fn stored_result(&self, tool: &str, name: &str) -> Result<String> {
        let (overflow, tool) = (self.state::<Overflow>(), short(tool));
        let held = overflow.0.lock().1.iter().find(|(it, _)| it.is(tool, name)).map(|(_, text)| text.clone());
        let text = if held.is_some() { held } else { self.results().get(tool, name).await? };
        text.ok_or_else(|| {
            Error::new(Code::NotFound, format!("{:?} is not stored, or has expired", uri(tool, name)))
                .with_hint("adb_result_list lists what is")
        })
    }

    pub(super) async fn stored_results(&self) -> Result<Vec<Listed>> {
        let mut all = self.results().list().await?;
        all.extend(self.state::<Overflow>().0.lock().1.iter().map(|(summary, _)| summary.clone()));
        let now = Timestamp::now();
        let listed = |Summary { tool, name, bytes, saved, expires }| Listed {
            uri: uri(&tool, &name),
            age_s: now.duration_since(saved).as_secs(),
            left_s: expires.map(|expires| expires.duration_since(now).as_secs()),
            tool,
            name,
            bytes,
        };
        Ok(all.into_iter().map(listed).collect())
    }

    /// Drops one result, or all, and says how many went.
    pub(super) async fn drop_results(&self, only: Option<(&str, &str)>) -> Result<usize> {
        let is_wanted = |summary: &Summary| only.is_none_or(|(tool, name)| summary.is(short(tool), name));
        let stored = self.results().remove(is_wanted).await?;
        let overflow = self.state::<Overflow>();
        let held = &mut overflow.0.lock().1;
        let before = held.len();
        held.retain(|(summary, _)| !is_wanted(summary));
        Ok(stored + before - held.len())
    }
}

/// Stores a reply under the caller's name for it. Failing to is no reason to withhold the reply.
pub(super) async fn store(call: &Call, handle: Handle, mut reply: Reply) -> Reply {
    let note = match call.caller().store_result(call.tool(), handle, reply.text.clone()).await {
        Ok(uri) => format!("\n[stored as {uri}]"),
        Err(error) => format!("\n[warning: not stored: {}]", error.message()),
    };
    // After the verdict, where cutting leaves it.
    reply.text.insert_str(reply.text.find('\n').unwrap_or(reply.text.len()), &note);
    reply
}

/// Cuts a long answer at a line's end, and says how to get the rest.
pub(super) fn within_limit(caller: &Caller, tool: &str, mut reply: Reply) -> Reply {
    let limit = caller.toolbox.settings.max_output;
    if crate::first_chars(&reply.text, limit).len() == reply.text.len() {
        return reply;
    }
    let (mut whole, room) = (std::mem::take(&mut reply.text), limit - NOTE);
    let head = crate::first_chars(&whole, if reply.keeps_end { room / 4 } else { room });
    let head_end = match reply.keeps_end {
        true => head.find("]\n").filter(|_| head.contains("\n[stored as ")).map(|end| end + 1).or(head.find('\n')),
        // A line that is far too long is cut in the middle.
        false => head.rfind('\n').filter(|&end| end > head.len() / 2),
    };
    let head = &head[..head_end.unwrap_or(head.len())];
    let tail = match whole.char_indices().nth_back(room - head.chars().count()).filter(|_| reply.keeps_end) {
        Some((start, _)) => whole[start..].find('\n').map_or(&whole[start..], |line| &whole[start + line..]),
        None => "",
    };

    let missing = whole[head.len()..whole.len() - tail.len()].chars().count();
    if !caller.toolbox.offers("adb_result_get") {
        reply.text = format!("{head}\n[{missing} characters left out: ask for less]{tail}");
        return reply;
    }

    let overflow = caller.state::<Overflow>();
    let (count, held) = &mut *overflow.0.lock();
    *count += 1;
    let (tool, name, offset) = (short(tool), format!("cut.{count}"), head.chars().count());
    let arguments = format!(r#"{{"tool":"{tool}","name":"{name}","offset":{offset}}}"#);
    reply.text = format!("{head}\n[{missing} characters left out: adb_result_get {arguments}]{tail}");

    if whole.len() > OVERFLOW_BYTES {
        let note = format!("\n[the rest was not kept: the answer was over {} MiB]", OVERFLOW_BYTES >> 20);
        whole.truncate(whole.floor_char_boundary(OVERFLOW_BYTES - note.len()));
        whole += &note;
    }
    let summary = Summary { tool: tool.into(), name, bytes: whole.len(), saved: Timestamp::now(), expires: None };
    held.push_back((summary, whole));
    while held.len() > OVERFLOW_COUNT || held.iter().map(|(it, _)| it.bytes).sum::<usize>() > OVERFLOW_BYTES {
        held.pop_front();
    }
    reply
}

fn short(tool: &str) -> &str {
    tool.strip_prefix("adb_").unwrap_or(tool)
}

fn uri(tool: &str, name: &str) -> String {
    format!("result://{tool}/{name}")
}
