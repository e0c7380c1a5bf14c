//! An app's intent filters, from the resolver tables of `dumpsys package`.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::android::indented::Block;

/// An activity, service or receiver, with everything that its filters name. Some releases print no categories.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Component {
    /// `activity`, `service` or `receiver`.
    pub kind: &'static str,
    /// As `package/class`.
    pub name: String,
    /// Its actions.
    pub actions: BTreeSet<String>,
    /// Its categories.
    pub categories: BTreeSet<String>,
    /// Its schemes, hosts, paths and types, as `scheme=https`.
    pub data: BTreeSet<String>,
}

impl Component {
    pub(super) fn parse_all(dump: Block, package: &str) -> Vec<Self> {
        let mut all = BTreeMap::<_, Self>::new();
        for (title, kind) in [("Activity", "activity"), ("Service", "service"), ("Receiver", "receiver")] {
            let indexes = dump.child(&format!("{title} Resolver Table:")).unwrap_or_default().children();
            for (index, key) in indexes.flat_map(|index| index.children().map(move |key| (index.head, key))) {
                for filter in key.children() {
                    let is_ours = |name: &&str| name.split_once('/').is_some_and(|(owner, _)| owner == package);
                    let Some(name) = filter.head.split(' ').nth(1).filter(is_ours) else { continue };
                    let new = || Self { kind, name: name.into(), ..Self::default() };
                    let component = all.entry((kind, name)).or_insert_with(new);
                    component.add(index, key.head.trim_end_matches(':'));
                    let details = filter.lines().skip(1).filter_map(|line| line.split_once(": \""));
                    details
                        .for_each(|(what, value)| component.add(what, value.rsplit_once('"').map_or(value, |it| it.0)));
                }
            }
        }
        all.into_values().collect()
    }

    fn add(&mut self, what: &str, value: &str) {
        match what {
            "Action" | "Non-Data Actions:" | "MIME Typed Actions:" => self.actions.insert(value.into()),
            "Category" => self.categories.insert(value.into()),
            "Scheme" | "Schemes:" => self.data.insert(format!("scheme={value}")),
            "Full MIME Types:" | "Type" | "StaticType" => self.data.insert(format!("type={value}")),
            "Authority" => self.data.insert(format!("host={value}")),
            "Path" => {
                self.data.insert(format!("path={}", value.trim_start_matches("PatternMatcher{").trim_end_matches('}')))
            }
            _ => false,
        };
    }
}
