//! Opening web addresses and deep links.

use super::{Apps, Started};
use crate::{Result, android::names::checked_name, command};

/// Schemes that dial, message, pay, open private content or carry a whole intent.
const SENSITIVE_SCHEMES: &str = "android-app content data file intent javascript mailto mms mmsto package sip sips sms \
    smsto tel tel-prompt telprompt upi voicemail wtai android_secret_code android.resource";

checked_name!(
    /// A web address or an app's deep link.
    Link,
    "a link with a scheme, such as https://example.com",
    |text| {
        let is_scheme = |scheme: &str| {
            scheme.starts_with(|c: char| c.is_ascii_alphabetic())
                && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-._".contains(c))
        };
        text.len() <= 8192 && !text.contains(char::is_control) && text.split_once(':').is_some_and(|(it, _)| is_scheme(it))
    }
);

impl Link {
    /// Whether opening it may dial, send a message or reach private content.
    pub fn is_sensitive(&self) -> bool {
        let scheme = self.split(':').next().unwrap_or_default();
        SENSITIVE_SCHEMES.split(' ').any(|sensitive| sensitive.eq_ignore_ascii_case(scheme))
    }
}

impl Apps<'_> {
    /// Asks Android to show `link`, and returns the activity that took it. If its app dies, the error is
    /// `APP_CRASHED`.
    pub async fn open_url(&self, link: &Link) -> Result<Started> {
        self.start_checked(command!("am", "start", "-W", "-a", "android.intent.action.VIEW", "-d", link), None).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scheme_is_required_and_its_case_hides_nothing() {
        let sensitive = |text: &str| text.parse::<Link>().ok().map(|link| link.is_sensitive());
        assert_eq!(["TEL:112", "notes://open?tel:1"].map(sensitive), [Some(true), Some(false)]);
        assert_eq!(["example.com", " tel:112", "-n a:b", "a:\nStatus: ok"].map(sensitive), [None; 4]);
    }
}
