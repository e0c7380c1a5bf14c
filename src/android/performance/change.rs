//! How one figure moved between two measurements.

use serde::{Deserialize, Serialize};

use super::rounded;

/// One figure, then and now. What either side lacks is `None`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Change {
    pub name: String,
    pub from: Option<f64>,
    pub to: Option<f64>,
    pub delta: Option<f64>,
    /// The delta as a share of `from`, unless that is zero.
    pub percent: Option<f64>,
    /// Whether it moved past its threshold. `None` if it has none, or could not be judged.
    pub flagged: Option<bool>,
}

impl Change {
    pub(super) fn new(name: &str, from: Option<f64>, to: Option<f64>) -> Self {
        let delta = from.zip(to).map(|(from, to)| to - from);
        let percent = delta.zip(from.filter(|from| *from != 0.0)).map(|(delta, from)| delta * 100.0 / from.abs());
        Self { name: name.into(), from, to, delta: delta.map(rounded), percent: percent.map(rounded), flagged: None }
    }
}
