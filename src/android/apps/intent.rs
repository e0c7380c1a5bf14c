//! Starting an activity from the words of `am start`.

use std::str::FromStr;

use super::{Apps, Link, Started};
use crate::{Error, Result, command};

/// Parts of the names of actions that dial, message, or remove something.
const SENSITIVE_ACTIONS: [&str; 8] =
    ["CALL", "DIAL", "SENDTO", "SMS", "DELETE", "UNINSTALL", "MASTER_CLEAR", "FACTORY_RESET"];
/// These write files or load code.
const SENSITIVE_OPTIONS: [&str; 4] = ["-P", "--start-profiler", "--attach-agent", "--attach-agent-bind"];

/// A component, or the options of `am start`. It is split into words as a shell would, and nothing in it is expanded.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct IntentWords(Vec<String>);

impl FromStr for IntentWords {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let words = crate::android::split_words(text).filter(|words| !words.is_empty());
        words.map(Self).ok_or_else(|| Error::invalid("the intent is empty, or has an open quote or an unquoted `#`"))
    }
}

impl IntentWords {
    /// The component, where it is plainly named.
    fn component(&self) -> Option<&str> {
        let named = match &self.0[..] {
            [only] => Some(only),
            words => words.windows(2).rfind(|pair| pair[0] == "-n").map(|pair| &pair[1]),
        };
        named.map(String::as_str).filter(|name| name.contains('/') && !name.contains(':'))
    }

    /// Whether it may dial, send a message, reach private content or remove something.
    pub fn is_sensitive(&self) -> bool {
        self.0.iter().any(|word| {
            // An option's value may be joined to it.
            let joined = word.strip_prefix("-d").unwrap_or(word);
            let action = word.rsplit_once(".action.").map_or("", |(_, action)| action);
            joined
                .trim()
                .split(char::is_control)
                .next()
                .and_then(|it| crate::first_chars(it, 100).parse::<Link>().ok())
                .is_some_and(|link| link.is_sensitive())
                || word.contains("#Intent;")
                || SENSITIVE_ACTIONS.iter().any(|sensitive| action.contains(sensitive))
                || SENSITIVE_OPTIONS.iter().any(|option| word.starts_with(option))
        })
    }
}

impl Apps<'_> {
    /// Starts whichever activity the intent resolves to. One that is unresolved, refused or crashes is an error.
    pub async fn start_activity(&self, intent: &IntentWords) -> Result<Started> {
        self.start_checked(command!("am", "start", "-W").args(&intent.0), intent.component()).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dialling_is_known_however_it_is_written() {
        let is_sensitive = |text: &str| text.parse::<IntentWords>().ok().map(|intent| intent.is_sensitive());
        for text in
            ["-d tel:1", "-d'TEL:1'", "tel:1", "-a android.intent.action.CALL", "-d 'a:b#Intent;end'", "-d 'sms:1\n'"]
        {
            assert_eq!(is_sensitive(text), Some(true), "{text}");
        }
        assert_eq!(["a.b/.Main", "-d https://a.b/#c --es k 'v w'"].map(is_sensitive), [Some(false); 2]);
        assert_eq!(["", "--es k 'v", "--es colour #fff"].map(is_sensitive), [None; 3]);
    }
}
