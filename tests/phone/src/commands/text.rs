//! Utilities that read, filter and print.

use std::io::Write;

use super::{Options, number};
use crate::pipe::Channel;
use crate::{Exit, Process, Stop};

/// Gives `action` each named file, or stdin if none is named.
fn each_input(process: &Process, name: &str, paths: &[&str], mut action: impl FnMut(&dyn Channel) -> Exit) -> Exit {
    (if paths.is_empty() { &["-"] } else { paths }).iter().try_fold(0, |status, path| match process.open(path) {
        Ok(input) => action(&*input).map(|result| result.max(status)),
        Err(errno) => process.fail(1, format!("{name}: {path}: {errno}")),
    })
}

pub(super) fn cat(process: &mut Process, arguments: &[&str]) -> Exit {
    let paths = Options::parse(arguments, "")?.operands;
    each_input(process, "cat", &paths, |input| process.each_piece(input, usize::MAX, |piece| process.out(piece)))
}

pub(super) fn sha256sum(process: &mut Process, arguments: &[&str]) -> Exit {
    Options::parse(arguments, "")?.operands.iter().try_fold(0, |status, path| {
        let Ok(content) = process.read_file(path) else {
            return process.fail(1, format!("sha256sum: {path}: No such file or directory"));
        };
        let hash: String =
            <sha2::Sha256 as sha2::Digest>::digest(content).iter().map(|byte| format!("{byte:02x}")).collect();
        process.line(format!("{hash}  {path}")).map(|_| status)
    })
}

/// The options of `head` and `tail`, where `-5` means `-n 5`.
fn counted<'a>(arguments: &[&'a str], known: &str) -> Result<Options<'a>, Stop> {
    match arguments.first().and_then(|first| first.strip_prefix('-')).filter(|count| count.parse::<u32>().is_ok()) {
        Some(count) => Options::parse(&[&["-n", count], &arguments[1..]].concat(), known),
        None => Options::parse(arguments, known),
    }
}

pub(super) fn head(process: &mut Process, arguments: &[&str]) -> Exit {
    let options = counted(arguments, if process.api() >= 28 { "-n= -c=" } else { "-n=" })?;
    each_input(process, "head", &options.operands, |input| match options.number("-c")? {
        Some(count) => process.each_piece(input, count, |piece| process.out(piece)),
        None => (0..options.number("-n")?.unwrap_or(10)).try_fold(0, |_, _| process.out(process.read_line(input)?)),
    })
}

pub(super) fn tail(process: &mut Process, arguments: &[&str]) -> Exit {
    let options = counted(arguments, "-n=")?;
    each_input(process, "tail", &options.operands, |input| {
        let all = process.read_up_to(input, usize::MAX)?;
        let lines: Vec<_> = all.split_inclusive(|&byte| byte == b'\n').collect();
        process.out(lines[lines.len().saturating_sub(options.number("-n")?.unwrap_or(10))..].concat())
    })
}

pub(super) fn wc(process: &mut Process, arguments: &[&str]) -> Exit {
    let [unit @ ("-c" | "-l")] = arguments else { return Err(Stop::Unknown) };
    let all = process.read_stdin(usize::MAX)?;
    process.line(if *unit == "-c" { all.len() } else { all.split(|&byte| byte == b'\n').count() - 1 })
}

/// A basic regular expression as an extended one: a backslash gives these characters their meaning.
fn extend(basic: &str) -> String {
    let (mut extended, mut rest) = (String::new(), basic.chars());
    while let Some(c) = rest.next() {
        let (escaped, c) = if c == '\\' { (true, rest.next().unwrap_or(c)) } else { (false, c) };
        extended.extend((escaped != "|(){}+?".contains(c)).then_some('\\').into_iter().chain([c]));
    }
    extended
}

pub(super) fn grep(process: &mut Process, arguments: &[&str]) -> Exit {
    let mut options = Options::parse(arguments, "-E -F -a -c -i -o -q -v -e= -m= -A=")?;
    let mut patterns = options.values("-e");
    if patterns.is_empty() {
        patterns.extend(options.operands.drain(..options.operands.len().min(1)));
    }
    let translate = match (options.has("-F"), options.has("-E")) {
        (true, _) => regex_lite::escape,
        (_, true) => str::to_owned,
        _ => extend,
    };
    let pattern = patterns.into_iter().map(translate).collect::<Vec<_>>().join("|");
    let regex =
        regex_lite::RegexBuilder::new(&pattern).case_insensitive(options.has("-i")).build().or(Err(Stop::Unknown))?;
    let silent = options.has("-q") || options.has("-c");
    let limit = if options.has("-q") { 1 } else { options.number("-m")?.unwrap_or(usize::MAX) };
    let (mut found, mut context) = (0, 0);
    let status = each_input(process, "grep", &options.operands, |input| {
        while found < limit || context > 0 {
            let line = process.read_line(input)?;
            if line.is_empty() {
                break;
            }
            let text = String::from_utf8_lossy(line.strip_suffix(b"\n").unwrap_or(&line));
            if found < limit && regex.is_match(&text) != options.has("-v") {
                found += 1;
                context = options.number("-A")?.unwrap_or(0) + 1;
            }
            if context > 0 && !silent {
                let parts = if options.has("-o") {
                    regex.find_iter(&text).map(|it| it.as_str()).collect()
                } else {
                    vec![&*text]
                };
                parts.iter().try_for_each(|part| process.line(part).map(drop))?;
            }
            context = usize::saturating_sub(context, 1);
        }
        if options.has("-c") { process.line(found) } else { Ok(0) }
    })?;
    Ok(if status != 0 { 2 } else { (found == 0).into() })
}

pub(super) fn gzip(process: &mut Process, arguments: &[&str]) -> Exit {
    let options = Options::parse(arguments, "-1 -c -f")?;
    if !options.operands.is_empty() && !options.has("-c") {
        return Err(Stop::Unknown);
    }
    each_input(process, "gzip", &options.operands, |input| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        let written = encoder.write_all(&process.read_up_to(input, usize::MAX)?);
        process.out(written.and_then(|()| encoder.finish()).expect("memory is writable"))
    })
}

/// Reads the backslash escapes of `echo` and `printf`.
pub(crate) fn unescape(text: &str) -> Vec<u8> {
    let (mut bytes, mut rest) = (Vec::new(), text);
    while let Some((before, after)) = rest.split_once('\\') {
        bytes.extend(before.bytes());
        let code = |skip: usize, radix, most| {
            let digits = after[skip..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
            (u32::from_str_radix(&after[skip..skip + digits], radix).unwrap_or(0) as u8, skip + digits)
        };
        let (byte, length) = match after.chars().next() {
            Some('x') => code(1, 16, 2),
            Some('0') => code(1, 8, 3),
            Some('1'..='3') => code(0, 8, 3),
            Some(c) if let Some(at) = "abefnrtv\\".find(c) => (b"\x07\x08\x1b\x0c\n\r\t\x0b\\"[at], 1),
            _ => (b'\\', 0),
        };
        bytes.push(byte);
        rest = &after[length..];
    }
    [&bytes, rest.as_bytes()].concat()
}

pub(super) fn printf(process: &mut Process, arguments: &[&str]) -> Exit {
    let (format, values) = arguments.split_first().ok_or(Stop::Unknown)?;
    let (mut bytes, mut unused) = (Vec::new(), values.iter());
    loop {
        let mut rest = *format;
        while let Some((before, after)) = rest.split_once('%') {
            bytes.extend(unescape(before));
            match after.chars().next() {
                Some('%') => bytes.push(b'%'),
                Some('s' | 'd') => bytes.extend(unused.next().unwrap_or(&"").bytes()),
                _ => return Err(Stop::Unknown),
            }
            rest = &after[1..];
        }
        bytes.extend(unescape(rest));
        if unused.len() == 0 || unused.len() == values.len() {
            return process.out(bytes);
        }
    }
}

pub(super) fn seq(process: &mut Process, arguments: &[&str]) -> Exit {
    let (first, last): (i64, i64) = match arguments {
        [last] => (1, number(last)?),
        [first, last] => (number(first)?, number(last)?),
        _ => return Err(Stop::Unknown),
    };
    process.out((first..=last).map(|number| format!("{number}\n")).collect::<String>())
}

pub(super) fn yes(process: &mut Process, arguments: &[&str]) -> Exit {
    let lines = format!("{}\n", if arguments.is_empty() { "y".into() } else { arguments.join(" ") }).repeat(2048);
    loop {
        process.out(&lines)?;
    }
}
