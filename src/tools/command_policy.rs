//! What shell text a caller may run, and what of it may be logged.

use super::Settings;
use crate::{Code, Error, Result, shell_words::simple_commands};

/// In the log, everything from one of these on is masked.
const SENSITIVE: [&str; 13] = [
    "pass",
    "token",
    "secret",
    "bearer",
    "authorization",
    "apikey",
    "api_key",
    "api-key",
    "pin",
    "text",
    "locksettings",
    "connect-network",
    "<<",
];

pub(super) fn check(settings: &Settings, text: &str) -> Result<()> {
    let blocked = |message: String| Err(Error::new(Code::PolicyBlocked, message));
    let is_in_text = |words: &&String| text.to_lowercase().contains(&words.to_lowercase());
    if let Some(words) = settings.blocked_commands.iter().find(is_in_text) {
        return blocked(format!("the command holds {words:?}, which --blocked-commands forbids"));
    }
    if settings.allowed_commands.is_empty() {
        return Ok(());
    }
    let Some(commands) = simple_commands(text) else {
        return blocked("with --allowed-commands, substitutions, redirections, groups and comments are refused".into());
    };
    let allowed: Vec<_> = settings.allowed_commands.iter().filter_map(|words| shlex::split(words)).collect();
    match commands.iter().find(|words| !allowed.iter().any(|lead| !lead.is_empty() && words.starts_with(lead))) {
        Some(words) => {
            blocked(format!("{:?} is not among --allowed-commands: {}", words[0], settings.allowed_commands.join(", ")))
        }
        None => Ok(()),
    }
}

/// A command up to the first word after which a secret, typed text or a file's content may follow.
pub(super) fn for_log(text: &str) -> String {
    let lower = text.to_ascii_lowercase();
    // What `echo` and `printf` write to a file or a pipe is content.
    let writers = ["echo", "printf"].into_iter().filter(|_| text.contains(['>', '|']));
    let is_false_alarm = |word: &str, at: usize| word == "pin" && lower[at..].starts_with("ping");
    let ends = SENSITIVE.into_iter().chain(writers).filter_map(|word| {
        lower.match_indices(word).find(|(at, _)| !is_false_alarm(word, *at)).map(|(at, _)| at + word.len())
    });
    // The user and password of a URL.
    let in_url = lower.find("://").filter(|&at| lower[at..].contains('@')).map(|at| at + 3);
    ends.chain(in_url).min().filter(|&end| end < text.len()).map_or(text.into(), |end| format!("{} ***", &text[..end]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_of_a_list_is_found() {
        let commands = simple_commands("ls 'a; $b' && \"pm\" list|wc\nid &").unwrap();
        assert_eq!(commands, [vec!["ls", "a; $b"], vec!["pm", "list"], vec!["wc"], vec!["id"]]);
    }

    #[test]
    fn text_that_could_hide_a_command_is_refused() {
        for text in ["ls $(id)", "ls \"`id`\"", "ls >f", "(id)", "ls #'\nid\n#'", "ls 'a", "ls $'\\''", "ls ${ id;}"] {
            assert_eq!(simple_commands(text), None, "{text}");
        }
    }

    #[test]
    fn secrets_and_contents_are_masked() {
        let masked = [
            ("input text hunter2", "input text ***"),
            ("am start --es PASSWORD x", "am start --es PASS ***"),
            ("echo key > f", "echo ***"),
            ("curl http://u:p@h", "curl http:// ***"),
            ("ping -c1 h", "ping -c1 h"),
        ];
        for (command, logged) in masked {
            assert_eq!(for_log(command), logged);
        }
    }
}
