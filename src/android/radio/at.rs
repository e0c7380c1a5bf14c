//! One AT command and its reply.

use std::time::Duration;

use serde::Serialize;

use crate::{
    Code, Command, Error, Output, Result,
    android::{Actor, names::checked_name},
};

const LONGEST_REPLY: usize = 1 << 20;
const ACTIONS_THAT_ONLY_READ: [&str; 7] = ["", "I", "+CGMM", "+CGMR", "+CGSN", "+CSQ", "+DEVCONINFO"];
/// Some firmware acts on these whatever follows the name.
const NEVER_QUERIES: [&str; 7] = ["+CFUN=", "+CLCK", "+EGMR", "+NVRAM", "+QPRTPARA", "^RESET", "%RESTART"];

/// Printed just before the command is written. What came earlier answers something else.
const SENT: &str = "\n--sent--\n";
/// Takes the port, the command and the most seconds. The reader is restarted after an empty read. A line on stdin, or
/// its end, stops it, since a reader that is left behind would take the next command's reply.
const EXCHANGE: &str = r#"; [ -c "$1" ] || exit 64
trap '' HUP
exec 3<>"$1" || exit
[ -t 3 ] && stty raw -echo <&3 2>/dev/null
(trap 'kill -9 $!; wait; exit' TERM; while :; do cat <&3 & wait $!; sleep 0.02; done) 2>/dev/null &
sleep 0.05
print '\n--sent--'
print -rn -- "$2"$'\r' >&3 && read -t "$3" stop
kill $!; wait"#;

checked_name!(
    /// One line for a modem, such as `AT+CSQ`.
    AtCommand,
    "an AT command: one line of at most 1,000 printable ASCII characters that begins with AT",
    |text| {
        let is_printable = text.bytes().all(|byte| (b' '..=b'~').contains(&byte));
        is_printable && text.len() <= 1000 && text.get(..2).is_some_and(|start| start.eq_ignore_ascii_case("AT"))
    }
);

impl AtCommand {
    /// Whether it is known only to read. Anything else may dial, send, lock or erase.
    pub fn is_query(&self) -> bool {
        let body = self[2..].to_uppercase();
        let is_word = |word: &str, is_part: fn(&u8) -> bool| !word.is_empty() && word.as_bytes().iter().all(is_part);
        let asks = body.strip_suffix('?').is_some_and(|name| match name.strip_prefix(['+', '^', '%', '$', '*', '#']) {
            Some(name) => is_word(name.strip_suffix('=').unwrap_or(name), u8::is_ascii_alphanumeric),
            None => name.strip_prefix('S').is_some_and(|register| is_word(register, u8::is_ascii_digit)),
        });
        ACTIONS_THAT_ONLY_READ.contains(&&*body) || asks && !NEVER_QUERIES.iter().any(|it| body.starts_with(it))
    }

    pub(super) fn known(text: &'static str) -> Self {
        Self(text.into())
    }
}

/// What a modem answered.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct AtReply {
    /// The lines before the result, without the echo.
    pub lines: Vec<String>,
    /// The final result code, such as `OK` or `+CME ERROR: 10`.
    pub result: String,
}

impl AtReply {
    /// Whether the result is `OK`.
    pub fn is_ok(&self) -> bool {
        self.result == "OK"
    }

    /// `None` until the line of a final result code has ended.
    fn parse(received: &str, command: &str) -> Option<Self> {
        let ended = received.rsplit_once(['\r', '\n'])?.0;
        let mut lines = Vec::new();
        for line in ended.split(['\r', '\n']).map(|line| line.trim_matches([' ', '\0'])) {
            if ["OK", "ERROR", "NO CARRIER", "NO ANSWER", "NO DIALTONE", "BUSY"].contains(&line)
                || ["+CME ERROR", "+CMS ERROR"].iter().any(|code| line.starts_with(code))
            {
                return Some(Self { lines, result: line.into() });
            }
            if !line.is_empty() && !line.eq_ignore_ascii_case(command) {
                lines.push(line.into());
            }
        }
        None
    }
}

/// Opens `port` once, writes the command, and reads until its final result code.
pub(super) async fn exchange(root: &Actor, port: &str, command: &AtCommand, limit: Duration) -> Result<AtReply> {
    let script = Command::script("set --").arg(port).arg(command).arg(limit.as_secs() + 2).syntax(EXCHANGE);
    let line = root.shell_command(script.text()?);
    let mut process = root.device().shell(line.text()?).stdin().spawn().await?;
    let (stdin, mut output) = (process.take_stdin(), Output::default());
    // `su` may be slow to start, and that is not the modem's silence.
    let (mut deadline, mut was_sent) = (tokio::time::Instant::now() + root.device().timeout(), false);
    let outcome = loop {
        let Ok(event) = tokio::time::timeout_at(deadline, process.next()).await else {
            break Err(if was_sent {
                silence(port, &output, limit)
            } else {
                Error::timeout("opening the port", root.device().timeout())
            });
        };
        if event?.map_or(Ok(true), |event| output.absorb(event))? {
            return Err(match output.exit {
                64 => Error::new(Code::NotFound, format!("{port} is not a character device on this device")),
                _ => output.failure(port),
            });
        }
        if output.stdout.len() > LONGEST_REPLY {
            break Err(Error::new(Code::LimitReached, format!("{port} sent over 1 MiB and no result code")));
        }
        let text = output.text();
        let Some((_, received)) = text.split_once(SENT) else { continue };
        if !std::mem::replace(&mut was_sent, true) {
            deadline = tokio::time::Instant::now() + limit;
        }
        if let Some(reply) = AtReply::parse(received, command) {
            break Ok(reply);
        }
    };
    // The port is free only once the reader has gone. The reply stands even if the command took the link down.
    let stop = async {
        if let Some(mut stdin) = stdin {
            stdin.write(b"\n").await?;
        }
        process.output().await
    };
    drop(tokio::time::timeout(Duration::from_secs(3), stop).await);
    outcome
}

fn silence(port: &str, output: &Output, limit: Duration) -> Error {
    let text = output.text();
    let heard = super::mask_numbers(text.split_once(SENT).unwrap_or_default().1.trim());
    let heard = if heard.is_empty() { heard } else { format!(", only {:?}", crate::secrets::cut(&heard, 500)) };
    Error::new(Code::Timeout, format!("{port} gave no result code within {} ms{heard}", limit.as_millis()))
        .with_hint("the command was sent and may have run. Another program may be reading the port")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_single_reading_commands_are_queries() {
        let is_query = |text: &str| text.parse::<AtCommand>().unwrap().is_query();
        assert!("AT ati AT+CSQ AT+C5GREG? AT+COPS=? ATS0?".split(' ').all(is_query));
        let dangerous = "ATD911; ATD1? ATZ+CREG? AT+CFUN=0;+CREG? AT+CSQ;+CFUN=1 AT+CFUN=? AT+CPIN=\"1\" AT+CMGS=1? \
                         AT+EGMR? at^reset? AT%RESTART ATI0Z AT&F? AT?";
        assert_eq!(dangerous.split(' ').find(|text| is_query(text)), None);
        assert!(["AT\rATD1", "AT\u{1a}", "reboot", "é", ""].iter().all(|text| text.parse::<AtCommand>().is_err()));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_reply_is_whole_only_when_its_result_line_has_ended(line in "[a-z]{1,9} OK", code in 0..999u32) {
            let text = format!("AT+X\r\r\n{line}\r\n\r\n+CME ERROR: {code}\r");
            prop_assert!((0..text.len()).all(|cut| AtReply::parse(&text[..cut], "AT+X").is_none()));
            prop_assert_eq!(AtReply::parse(&text, "AT+X"), Some(AtReply { lines: vec![line], result: format!("+CME ERROR: {code}") }));
        }
    }
}
