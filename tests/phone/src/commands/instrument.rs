//! `am instrument -w -r`, with AndroidJUnitRunner's reports and log lines.

use std::time::Duration;

use super::am::Intent;
use super::number;
use crate::{Crash, Exit, Outcome, Process, Stop, TestCase};

pub(super) fn run(process: &Process, arguments: &[&str]) -> Exit {
    let ["-w", "-r", rest @ ..] = arguments else { return Err(Stop::Unknown) };
    let intent = Intent::parse(rest)?;
    let [component] = intent.options.operands[..] else { return Err(Stop::Unknown) };
    let (package, class) = component.split_once('/').ok_or(Stop::Unknown)?;
    let installed = process.model().packages.get(package).and_then(|package| package.instrumentation.clone());
    let target = installed.filter(|(runner, target)| runner == class && process.model().packages.contains_key(target));
    let Some((_, target)) = target else {
        let error = format!("Unable to find instrumentation info for: ComponentInfo{{{component}}}");
        report(process, &[("id", "ActivityManagerService"), ("Error", &error)], -1)?;
        return process.fail(1, format!("android.util.AndroidException: INSTRUMENTATION_FAILED: {component}"));
    };
    let shards: usize = number(intent.extra("numShards").unwrap_or("1"))?;
    let shard: usize = number(intent.extra("shardIndex").unwrap_or("0"))?;
    let mut tests = process.model().tests.clone();
    tests.retain(|it| {
        intent.extra("class").is_none_or(|only| only == it.class || only == format!("{}#{}", it.class, it.name))
    });
    let tests: Vec<_> = tests.into_iter().skip(shard).step_by(shards).collect();
    let count = tests.len().to_string();
    for TestCase { class, name, outcome } in &tests {
        let log = |tag, message: &str| process.model().log(&target, 'I', tag, message);
        let mut values = vec![("class", &**class), ("id", "AndroidJUnitRunner"), ("numtests", &count), ("test", name)];
        log("TestRunner", &format!("started: {name}({class})"));
        report(process, &values, 1)?;
        log("App", &format!("inside {name}"));
        let code = match outcome {
            Outcome::Pass => 0,
            Outcome::Ignore => -3,
            Outcome::Fail(stack) => {
                values.push(("stack", stack));
                -2
            }
            Outcome::Crash(trace) => {
                process.model().crash(&target, &Crash::Java(trace.clone()));
                return process.line("INSTRUMENTATION_RESULT: shortMsg=Process crashed.\nINSTRUMENTATION_CODE: 0");
            }
            Outcome::Hang => return process.sleep(Duration::from_secs(3600)),
        };
        log("TestRunner", &format!("finished: {name}({class})"));
        report(process, &values, code)?;
    }
    process.line("INSTRUMENTATION_RESULT: stream=\n\nTime: 0.1\n\nINSTRUMENTATION_CODE: -1")
}

fn report(process: &Process, values: &[(&str, &str)], code: i32) -> Exit {
    let block: String = values.iter().map(|(key, value)| format!("INSTRUMENTATION_STATUS: {key}={value}\n")).collect();
    process.line(format!("{block}INSTRUMENTATION_STATUS_CODE: {code}"))
}
