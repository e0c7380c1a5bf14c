//! Finding files by name and by content.

use futures_util::{StreamExt, stream};
use serde::Serialize;

use super::{DevicePath, FileKind, Files};
use crate::{
    Error, Output, Result, command,
    services::shell::{COMMANDS_AT_ONCE, WORDS_PER_COMMAND},
};

/// No path is longer than the kernel's limit.
const PATH_BYTES: usize = 4096;
const MOST_SEARCHED: usize = 50_000;
const BATCH_BYTES: usize = 16 << 20;
const LINE_CHARS: usize = 500;

/// Which files to find.
#[derive(Debug, Clone)]
pub struct Find<'a> {
    /// A glob for the last part of the path.
    pub name: &'a str,
    /// Only files, or only folders.
    pub kind: Option<FileKind>,
    /// How many levels to go down.
    pub depth: u32,
    /// How many to return.
    pub limit: usize,
}

/// What a [`Find`] found.
#[derive(Debug, Clone, Serialize)]
pub struct Found {
    /// The paths.
    pub paths: Vec<String>,
    /// Whether there are more.
    pub truncated: bool,
    /// How many folders could not be entered.
    pub unreadable: usize,
}

/// Which text to find.
#[derive(Debug, Clone)]
pub struct Grep<'a> {
    /// Literal text, or an extended regular expression.
    pub pattern: &'a str,
    /// Whether the pattern is literal.
    pub fixed: bool,
    /// Whether case is ignored.
    pub ignore_case: bool,
    /// How many levels of a folder to search. With `None` the path must be a file.
    pub depth: Option<u32>,
    /// Only the first match of each file.
    pub first_only: bool,
    /// How many matches to return.
    pub limit: usize,
}

/// What a [`Grep`] found.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Matches {
    /// The matches.
    pub matches: Vec<Match>,
    /// Whether there are more matches than were asked for.
    pub truncated: bool,
    /// Whether files were left unsearched, as they are past 50,000 files or 16 MiB of their paths.
    pub unsearched: bool,
    /// How many files and folders could not be read.
    pub unreadable: usize,
}

/// One matching line. A binary file has a match with no line.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Match {
    /// The file.
    pub file: String,
    /// The line's number.
    pub line: Option<u64>,
    /// The line. After 500 characters it ends with a count of the bytes left out.
    pub text: Option<String>,
}

impl Files {
    /// Finds files by name. Only a link given as `folder` is followed.
    pub async fn find(&self, folder: &DevicePath, find: &Find<'_>) -> Result<Found> {
        let kind = find.kind.iter().flat_map(|kind| ["-type", if *kind == FileKind::Directory { "d" } else { "f" }]);
        let line =
            command!("find", "-H", folder, "-maxdepth", find.depth).args(kind).args(["-name", find.name, "-print0"]);
        let limit = find.limit.saturating_add(1).saturating_mul(PATH_BYTES).min(BATCH_BYTES);
        let (_, (output, was_cut)) = tokio::try_join!(self.target(folder), self.actor.output_within(line, limit))?;
        let whole = &output.stdout[..memchr::memrchr(0, &output.stdout).map_or(0, |end| end + 1)];
        let paths = whole.split(|&byte| byte == 0).filter(|path| !path.is_empty());
        let mut paths: Vec<String> = paths.map(|path| String::from_utf8_lossy(path).into()).collect();
        let complaints = output.error_text();
        let is_closed = |path: &str| complaints.lines().any(|line| line == format!("find: {path}: Permission denied"));
        let unreadable = complaints.lines().filter(|line| line.contains("Permission denied")).count();
        if is_closed(folder)
            || is_closed(&format!("'{folder}'"))
            || output.exit != 0 && unreadable == 0 && paths.is_empty()
        {
            return Err(output.failure("find"));
        }
        let truncated = was_cut || paths.len() > find.limit;
        paths.truncate(find.limit);
        paths.sort();
        Ok(Found { paths, truncated, unreadable })
    }

    /// Finds lines. No match is an empty result; a bad pattern, or a `path` that cannot be read, is an error.
    pub async fn grep(&self, path: &DevicePath, grep: &Grep<'_>) -> Result<Matches> {
        let is_folder = self.target(path).await?.kind == FileKind::Directory;
        let Found { paths, truncated, unreadable } = match grep.depth.filter(|_| is_folder) {
            Some(depth) => {
                self.find(path, &Find { name: "*", kind: Some(FileKind::File), depth, limit: MOST_SEARCHED }).await?
            }
            None if is_folder => {
                return Err(Error::invalid(format!("{path} is a folder")).with_hint("search it recursively"));
            }
            None => Found { paths: vec![path.to_string()], truncated: false, unreadable: 0 },
        };
        let most = if grep.first_only { 1 } else { grep.limit + 1 };
        let line = command!("grep", "-H", "-n", if grep.fixed { "-F" } else { "-E" }, "-m", most);
        let line = line.args(grep.ignore_case.then_some("-i")).args(["-e", grep.pattern]);
        paths.iter().try_for_each(|path| self.check_fence(path, false))?;
        let mut found = Matches { unsearched: truncated, unreadable, ..Matches::default() };
        let search = |files| self.actor.output_within(line.clone().args(files), BATCH_BYTES);
        let searches: Vec<_> = paths.chunks(WORDS_PER_COMMAND).map(search).collect();
        let mut batches = stream::iter(searches).buffered(COMMANDS_AT_ONCE);
        for files in paths.chunks(WORDS_PER_COMMAND) {
            let (output, was_cut) = batches.next().await.expect("one for each chunk")?;
            let complaints = output.error_text();
            let closed = files.iter().filter(|file| complaints.contains(&format!("{file}: "))).count();
            if (closed == 0 || !is_folder) && (output.exit > 1 || !complaints.is_empty()) {
                return Err(output.failure("grep"));
            }
            found.unreadable += closed;
            found.matches.extend(parse_matches(&output, files));
            if was_cut || found.matches.len() > grep.limit {
                found.matches.truncate(grep.limit);
                return Ok(Matches { truncated: true, ..found });
            }
        }
        Ok(found)
    }
}

/// A name may hold colons and line breaks, so each line is recognised by the name that it starts with.
fn parse_matches(output: &Output, files: &[String]) -> Vec<Match> {
    let (text, mut matches) = (output.text(), Vec::new());
    let mut rest = &*text;
    while !rest.is_empty() {
        let read = |file: &String| {
            if let Some(after) = rest.strip_prefix("Binary file ").and_then(|rest| rest.strip_prefix(file)) {
                let after = after.strip_prefix(" matches\n")?;
                return Some((Match { file: file.clone(), line: None, text: None }, after));
            }
            let (number, line) = rest.strip_prefix(file)?.strip_prefix(':')?.split_once(':')?;
            let (line, after) = line.split_once('\n').unwrap_or((line, ""));
            let text = Some(crate::shortened(line.trim_end_matches('\r'), LINE_CHARS));
            Some((Match { file: file.clone(), line: Some(number.parse().ok()?), text }, after))
        };
        let (found, after) = files.iter().filter_map(read).max_by_key(|(found, _)| found.file.len()).unzip();
        matches.extend(found);
        rest = after.or(rest.split_once('\n').map(|(_, after)| after)).unwrap_or_default();
    }
    matches
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn names_and_lines_may_hold_colons(names in prop::collection::btree_set("/[a:\n ]{1,5}", 1..4), text in "[a:1 ]{0,8}") {
            let files: Vec<String> = names.into_iter().collect();
            let stdout = files.iter().map(|file| format!("{file}:7:{text}\n")).collect::<String>().into();
            let expected = files.iter().map(|file| Match { file: file.clone(), line: Some(7), text: Some(text.clone()) });
            prop_assert_eq!(parse_matches(&Output { stdout, ..Output::default() }, &files), expected.collect::<Vec<_>>());
        }
    }
}
