//! What a screen reader would find on a screen, and what would hinder its user.

use std::collections::HashMap;

use serde::Serialize;

use super::{Node, Snapshot};
use crate::{android::Bounds, quoted::Quoted};

/// The least width and height of something to touch, by Android's guidelines.
pub const SMALLEST_TARGET_DP: u32 = 48;

/// A rule of [`Snapshot::audit`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    /// It takes taps, and neither it nor anything inside it has a label. The only error.
    MissingLabel,
    /// A picture has no description.
    ImageNoDesc,
    /// It is under 48 dp wide or high.
    SmallTouchTarget,
    /// It takes taps, but a keyboard or a switch cannot reach it.
    ClickableNotFocusable,
    /// An earlier node has the same description.
    DuplicateDesc,
}

impl std::fmt::Display for Rule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// A node that breaks a rule.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[allow(missing_docs)]
pub struct Finding {
    /// `error` or `warning`.
    pub severity: &'static str,
    pub rule: Rule,
    /// Its ref, role, and name or id.
    pub node: String,
    pub bounds: Bounds,
}

/// The size of something to touch, as far as it is on the screen.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct TouchTarget {
    /// Its ref, role, and name or id.
    pub node: String,
    pub width_dp: u32,
    pub height_dp: u32,
    pub too_small: bool,
}

/// A node that a screen reader would visit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Stop {
    /// How many other stops are around it.
    pub depth: usize,
    /// Its role in a snapshot, or `image`.
    pub role: String,
    /// Its own text and description.
    pub label: String,
    /// Such as `checked` and `disabled`.
    pub states: Vec<&'static str>,
}

impl Snapshot {
    /// Checks the screen at `density` dots per inch, errors first. It is not a WCAG assessment.
    pub fn audit(&self, density: u32) -> Vec<Finding> {
        let (mut findings, mut described) = (Vec::new(), HashMap::<_, Vec<usize>>::new());
        for (at, node) in self.nodes().iter().enumerate().filter(|(_, node)| node.is_shown()) {
            let twins = described.entry(node.content_desc.trim()).or_default();
            // A control and the icon inside it are read as one.
            let is_repeated = twins.iter().any(|twin| self.nodes()[*twin].place.end <= at);
            twins.push(at);
            let is_labelled = || node.is_labelled() || self.inside(at).iter().any(Node::is_labelled);
            let rules = [
                (Rule::MissingLabel, node.clickable && !is_labelled()),
                (Rule::ImageNoDesc, node.is_image() && !node.is_labelled()),
                (Rule::SmallTouchTarget, node.as_target(density).is_some_and(|target| target.too_small)),
                (Rule::ClickableNotFocusable, node.clickable && !node.focusable),
                (Rule::DuplicateDesc, !node.content_desc.trim().is_empty() && is_repeated),
            ];
            findings.extend(rules.into_iter().filter(|(_, is_broken)| *is_broken).map(|(rule, _)| Finding {
                severity: if rule == Rule::MissingLabel { "error" } else { "warning" },
                rule,
                node: node.identity(),
                bounds: node.bounds,
            }));
        }
        findings.sort_by_key(|finding| finding.rule);
        findings
    }

    /// Everything that takes a touch, measured at `density` dots per inch.
    pub fn touch_targets(&self, density: u32) -> Vec<TouchTarget> {
        self.nodes().iter().filter(|node| node.is_shown()).filter_map(|node| node.as_target(density)).collect()
    }

    /// What a screen reader would visit, in order.
    pub fn reader_stops(&self) -> Vec<Stop> {
        let (mut stops, mut ends) = (Vec::new(), Vec::new());
        for (at, node) in self.nodes().iter().enumerate().filter(|(_, node)| node.is_shown()) {
            if node.is_labelled() || node.focusable || node.is_image() || node.is_interactive() || node.is_control() {
                ends.retain(|end| *end > at);
                stops.push(node.as_stop(ends.len()));
                ends.push(node.place.end);
            }
        }
        stops
    }
}

impl Node {
    fn is_shown(&self) -> bool {
        self.bounds.width() > 0 && self.bounds.height() > 0
    }

    fn is_labelled(&self) -> bool {
        [&self.text, &self.content_desc, &self.hint].iter().any(|label| !label.trim().is_empty())
    }

    fn is_image(&self) -> bool {
        self.class_is(&["ImageView", "ImageButton", "Image"])
    }

    fn is_interactive(&self) -> bool {
        self.clickable || self.long_clickable
    }

    fn identity(&self) -> String {
        match self.reference {
            Some(_) => self.title(),
            None => {
                let class = self.class_name.rsplit('.').next().unwrap_or_default();
                let id = if self.resource_id.is_empty() { String::new() } else { format!(" #{}", self.short_id()) };
                crate::printable(&format!("{class}{id}"))
            }
        }
    }

    fn as_target(&self, density: u32) -> Option<TouchTarget> {
        // Android rounds 48 dp to whole pixels, so the way back is rounded too.
        let dp = |pixels: i32| (f64::from(pixels) * 160.0 / f64::from(density)).round() as u32;
        let (width_dp, height_dp) = (dp(self.bounds.width()), dp(self.bounds.height()));
        let too_small = width_dp.min(height_dp) < SMALLEST_TARGET_DP;
        self.is_interactive().then(|| TouchTarget { node: self.identity(), width_dp, height_dp, too_small })
    }

    fn as_stop(&self, depth: usize) -> Stop {
        let mut labels: Vec<_> = [self.value()].into_iter().filter(|it| !it.is_empty()).chain(self.labels()).collect();
        labels.dedup();
        let states = [
            ("checked", self.checked == Some(true)),
            ("unchecked", self.checked == Some(false)),
            ("selected", self.selected),
            ("focused", self.focused),
            ("disabled", !self.enabled),
        ];
        let role = match self.is_control() {
            false if self.is_image() => "image".into(),
            false if self.is_labelled() => "text".into(),
            _ => self.role.to_string(),
        };
        let states = states.into_iter().filter(|(_, holds)| *holds).map(|(state, _)| state).collect();
        Stop { depth, role, label: labels.join(", "), states }
    }
}

impl std::fmt::Display for Stop {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", " ".repeat(self.depth), self.role)?;
        if !self.label.is_empty() {
            write!(f, " {}", Quoted(&self.label))?;
        }
        self.states.iter().try_for_each(|state| write!(f, " {state}"))
    }
}

#[cfg(test)]
mod tests {
    use super::{super::testing::*, *};

    #[test]
    fn a_label_inside_counts_and_48_dp_in_whole_pixels_is_enough() {
        let row = screen("View clickable focusable [0,0][500,63]\n TextView 'Open'");
        assert_eq!(row.audit(211), []);
        assert_eq!(row.audit(240)[0].rule, Rule::SmallTouchTarget);
    }

    #[test]
    fn on_real_screens_every_labelled_node_is_visited() {
        for (file, content) in crate::corpus("uiautomator") {
            let Some(snapshot) = from_xml(&mut Default::default(), &String::from_utf8_lossy(&content)) else {
                continue;
            };
            let labelled = snapshot.nodes().iter().filter(|node| node.is_shown() && node.is_labelled()).count();
            assert!(snapshot.reader_stops().len() >= labelled, "{file}");
            let small = snapshot.audit(420).iter().filter(|it| it.rule == Rule::SmallTouchTarget).count();
            assert_eq!(small, snapshot.touch_targets(420).iter().filter(|it| it.too_small).count(), "{file}");
        }
    }
}
