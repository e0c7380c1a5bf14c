//! What each side says about itself in `CNXN`.

use std::fmt;

/// The names of the features that change what a client does.
#[allow(missing_docs)]
pub mod feature {
    pub const ABB_EXEC: &str = "abb_exec";
    pub const CMD: &str = "cmd";
    pub const DELAYED_ACK: &str = "delayed_ack";
    pub const FIXED_PUSH_MKDIR: &str = "fixed_push_mkdir";
    pub const LS_V2: &str = "ls_v2";
    pub const SENDRECV_V2: &str = "sendrecv_v2";
    pub const SENDRECV_V2_LZ4: &str = "sendrecv_v2_lz4";
    pub const SENDRECV_V2_ZSTD: &str = "sendrecv_v2_zstd";
    pub const SHELL_V2: &str = "shell_v2";
    pub const STAT_V2: &str = "stat_v2";
}

/// A peer's feature list. It displays as the comma list that the wire carries.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Features(String);

impl Features {
    /// Wraps a comma list.
    pub fn new(list: impl Into<String>) -> Self {
        Self(list.into())
    }

    /// Whether the list holds `name`.
    pub fn has(&self, name: &str) -> bool {
        self.0.split(',').any(|listed| listed == name)
    }
}

impl fmt::Display for Features {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A device's banner. Properties that it leaves out are empty.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Banner {
    /// What the device is running: `device`, `recovery`, `sideload`, `rescue` or `bootloader`.
    pub mode: String,
    /// `ro.product.name`.
    pub product: String,
    /// `ro.product.model`.
    pub model: String,
    /// `ro.product.device`.
    pub device: String,
    /// Empty before Android 7.
    pub features: Features,
}

impl Banner {
    /// Reads a banner, ignoring whatever it does not know.
    pub fn parse(payload: &[u8]) -> Self {
        let text = String::from_utf8_lossy(payload);
        let mut fields = text.trim_end_matches('\0').splitn(3, ':');
        let mut banner = Self { mode: fields.next().unwrap_or_default().into(), ..Self::default() };
        for (key, value) in fields.nth(1).unwrap_or_default().split(';').filter_map(|pair| pair.split_once('=')) {
            match key {
                "ro.product.name" => banner.product = value.into(),
                "ro.product.model" => banner.model = value.into(),
                "ro.product.device" => banner.device = value.into(),
                "features" => banner.features = Features::new(value),
                _ => {}
            }
        }
        banner
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_last_feature_survives_a_trailing_nul() {
        let banner = Banner::parse(b"device::ro.product.model=Pixel 8;x=y;features=cmd,shell_v2\0");
        assert_eq!((&*banner.mode, &*banner.model), ("device", "Pixel 8"));
        assert!(banner.features.has("shell_v2") && !banner.features.has("shell"));
    }

    #[test]
    fn an_old_device_has_no_features() {
        assert_eq!(Banner::parse(b"recovery::ro.product.name=a;\0").features, Features::default());
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_mode_is_read_whatever_follows(rest: Vec<u8>) {
            prop_assert_eq!(Banner::parse(&[b"device:", &rest[..]].concat()).mode, "device");
        }
    }
}
