//! JUnit's XML, as CI services read it.

use std::{borrow::Cow, fmt::Write};

use super::{Status, TestReport, TestResult};

/// The shards of one run as JUnit XML, with a suite for each device.
///
/// A run that broke off, or had no tests, gets a case of its own with an error, so that no reader shows it as green.
pub fn to_junit(shards: &[TestReport]) -> String {
    let failed_nowhere =
        shards.iter().all(|it| it.problem.is_none() && !it.tests.iter().any(|it| it.status.is_failure()));
    let mut empty_run = TestReport::failure_of(shards).filter(|_| failed_nowhere);
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
    for shard in shards {
        let problem = shard.problem.clone().or(empty_run.take());
        let extra = usize::from(problem.is_some());
        _ = writeln!(
            xml,
            r#"  <testsuite name="{}" tests="{}" failures="{}" errors="{}" skipped="{}" time="{:.3}">"#,
            escape(&shard.device),
            shard.tests.len() + extra,
            shard.count(Status::Failed),
            shard.count(Status::Errored) + extra,
            shard.count(Status::Ignored) + shard.count(Status::AssumptionFailed),
            shard.elapsed.as_secs_f64(),
        );
        shard.tests.iter().for_each(|test| write_case(&mut xml, test));
        if let Some(problem) = problem {
            let (message, all) = (escape(problem.lines().next().unwrap_or_default()), escape(&problem));
            let error = format!(r#"<error message="{message}">{all}</error>"#);
            _ = writeln!(xml, r#"    <testcase classname="instrumentation" name="run" time="0">{error}</testcase>"#);
        }
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}

fn write_case(xml: &mut String, test: &TestResult) {
    let (class, name, time) = (escape(&test.id.class), escape(&test.id.name), test.elapsed.as_secs_f64());
    let (message, stack) = (escape(test.message()), escape(test.stack.as_deref().unwrap_or_default()));
    let outcome = match test.status {
        Status::Passed => String::new(),
        Status::Failed => format!(r#"<failure message="{message}">{stack}</failure>"#),
        Status::Errored => format!(r#"<error message="{message}">{stack}</error>"#),
        Status::Ignored | Status::AssumptionFailed => format!(r#"<skipped message="{message}"/>"#),
    };
    _ = writeln!(xml, r#"    <testcase classname="{class}" name="{name}" time="{time:.3}">{outcome}</testcase>"#);
}

/// Text for XML or HTML. XML has no way to write most control characters, so they are replaced.
pub(super) fn escape(text: &str) -> Cow<'_, str> {
    let is_forbidden = |c: char| c.is_control() && !"\t\n".contains(c) || "\u{fffe}\u{ffff}".contains(c);
    quick_xml::escape::escape(text.replace(is_forbidden, "\u{fffd}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_and_control_characters_stay_text() {
        assert_eq!(escape("<a b=\"&\">\x1b\0\n"), "&lt;a b=&quot;&amp;&quot;&gt;\u{fffd}\u{fffd}\n");
    }

    #[test]
    fn a_run_with_no_tests_is_one_error() {
        let xml = to_junit(&[TestReport::default(), TestReport::default()]);
        assert_eq!(xml.matches(r#"<error message="no tests ran">"#).count(), 1, "{xml}");
    }
}
