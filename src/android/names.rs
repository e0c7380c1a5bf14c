//! Names that are checked against their grammar before they reach a device.

/// Declares a string type that only holds text which `$is_valid` accepts. In a tool's schema it is a plain string.
macro_rules! checked_name {
    ($(#[$doc:meta])* $name:ident, $what:literal, $is_valid:expr) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(inline, description = ""))]
        #[serde(try_from = "String")]
        pub struct $name(String);

        impl std::str::FromStr for $name {
            type Err = $crate::Error;

            fn from_str(text: &str) -> $crate::Result<Self> {
                let is_valid: fn(&str) -> bool = $is_valid;
                match is_valid(text) {
                    true => Ok(Self(text.into())),
                    false => Err($crate::Error::invalid(format!("{text:?} is not {}", $what))),
                }
            }
        }

        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse().map_err(|error: $crate::Error| error.message().into())
            }
        }

        impl std::ops::Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(&self.0)
            }
        }
    };
}
pub(crate) use checked_name;

checked_name!(
    /// An app's id, such as `com.android.settings`.
    PackageName,
    "a package name, such as com.android.settings",
    |text| {
        let is_word = |word: &str| {
            word.starts_with(|c: char| c.is_ascii_alphabetic()) && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        text.len() <= 255 && text.split('.').all(is_word)
    }
);

/// Splits text into words as a shell would, unless it has an open quote or a word would be lost as a comment.
pub(crate) fn split_words(text: &str) -> Option<Vec<String>> {
    shlex::split(text).filter(|words| shlex::split(&format!("{text} end")).is_some_and(|more| more.len() > words.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_package_name_cannot_be_an_option_or_a_command() {
        for valid in ["android", "com.example.my_app2"] {
            assert_eq!(&*valid.parse::<PackageName>().unwrap(), valid);
        }
        for invalid in ["", "-k", "com.example.app; echo x", "a..b", "a.1b", "a/b", "é.x"] {
            assert!(invalid.parse::<PackageName>().is_err(), "{invalid}");
        }
    }
}
