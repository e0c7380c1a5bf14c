//! Where one app's packets go.

use std::collections::BTreeMap;

use futures_util::future::try_join_all;
use serde::Serialize;

use super::{Link, Network};
use crate::{
    Code, Error, Result, Unread,
    android::{
        PackageName,
        dumpsys::{between, lacks, number_after},
        indented::Block,
    },
    command,
};

const MOST_TABLES: usize = 64;

/// What decides an app's routes. A part that is `None` was not asked for, does not exist, or is among the `errors`.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub struct RouteContext {
    pub uid: u32,
    pub internet_granted: bool,
    /// The rules whose uid range covers the app.
    pub rules: Option<Vec<String>>,
    /// The routes of each table that those rules name.
    pub tables: Option<BTreeMap<String, Vec<String>>>,
    pub default_routes_v4: Option<Vec<String>>,
    pub default_routes_v6: Option<Vec<String>>,
    /// The device's restrictions, and the lines about this uid under their headings.
    pub policy: Option<Vec<String>>,
    pub default_network: Option<Link>,
    pub vpn: Option<Link>,
    pub errors: Unread,
}

impl Network<'_> {
    /// Reads an app's rules, routes and policy, and `with_networks` the default network and any VPN.
    pub async fn route_context(&self, package: &PackageName, with_networks: bool) -> Result<RouteContext> {
        let (device, apps) = (self.device, self.device.apps());
        let defaults = async |family: &str| {
            let routes = self.lines(command!("ip", family, "route", "show", "table", "all")).await?;
            Ok(routes.into_iter().filter(|route| route.split(' ').take(2).any(|word| word == "default")).collect())
        };
        let (info, rules, v4, v6, policy, networks) = tokio::join!(
            apps.info(package),
            self.lines(command!("ip", "rule")),
            defaults("-4"),
            defaults("-6"),
            device.dumpsys(&["netpolicy"]),
            crate::when(with_networks, self.connectivity()),
        );
        let (info, mut errors) = (info?, Unread::default());
        let uid = info.uid.ok_or_else(|| lacks("dumpsys package", "uid"))?;
        let rules =
            errors.note("rules", rules).map(|all| all.into_iter().filter(|rule| covers(rule, uid)).collect::<Vec<_>>());
        let tables = match &rules {
            Some(rules) => errors.note("tables", self.tables(rules).await),
            None => None,
        };
        let networks = errors.note("connectivity", networks).flatten();
        Ok(RouteContext {
            uid,
            internet_granted: info.permissions.iter().any(|it| it.name == "android.permission.INTERNET" && it.granted),
            rules,
            tables,
            default_routes_v4: errors.note("defaultRoutesV4", v4),
            default_routes_v6: errors.note("defaultRoutesV6", v6),
            policy: errors.note("policy", policy).map(|dump| policy_lines(&dump, uid)),
            default_network: networks.as_ref().and_then(|all| all.default_network().cloned()),
            vpn: networks.as_ref().and_then(|all| all.vpn().cloned()),
            errors,
        })
    }

    async fn tables(&self, rules: &[String]) -> Result<BTreeMap<String, Vec<String>>> {
        let is_name = |name: &&str| {
            name.starts_with(|c: char| c.is_ascii_alphanumeric())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
        };
        let names: std::collections::BTreeSet<_> =
            rules.iter().filter_map(|rule| between(rule, "lookup ", " ")).filter(is_name).collect();
        if names.len() > MOST_TABLES {
            return Err(Error::new(Code::LimitReached, format!("the rules name more than {MOST_TABLES} tables")));
        }
        let read: Vec<_> =
            names.iter().map(|name| self.lines(command!("ip", "route", "show", "table", name))).collect();
        let routes = try_join_all(read).await?;
        Ok(names.into_iter().map(String::from).zip(routes).collect())
    }

    async fn lines(&self, command: crate::Command) -> Result<Vec<String>> {
        Ok(self.device.query(command).await?.lines().map(|line| line.trim().replace('\t', " ")).collect())
    }
}

fn covers(rule: &str, uid: u32) -> bool {
    let range = between(rule, "uidrange ", " ").and_then(|range| range.split_once('-'));
    range
        .and_then(|(first, last)| Some(first.parse().ok()?..=last.parse().ok()?))
        .is_some_and(|range| range.contains(&uid))
}

fn policy_lines(dump: &str, uid: u32) -> Vec<String> {
    let mut lines = Vec::new();
    for section in Block::of(dump).children() {
        if section.head.starts_with("Restrict") && section.body.is_empty() || section.head.starts_with("Device idle:") {
            lines.push(section.head.into());
        }
        let own = section.lines().filter(|line| line.starts_with("UID=") && number_after(line, "UID=") == Some(uid));
        lines.extend(own.map(|line| format!("{} {line}", section.head)));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn real_rules_and_policies_are_narrowed_to_one_uid() {
        if let Some(rules) = crate::corpus("ip").get("emulator-9-rule.txt") {
            let count = |uid| String::from_utf8_lossy(rules).lines().filter(|rule| covers(rule, uid)).count();
            assert_eq!((count(0), count(10_008)), (2, 0));
        }
        for (file, dump) in crate::corpus("dumpsys-netpolicy") {
            let (lines, expected) =
                (policy_lines(&String::from_utf8_lossy(&dump), 10_008), crate::expected("dumpsys-netpolicy", &file));
            assert!(lines.contains(&format!("Restrict background: {}", expected["restrict_background"])));
            assert!(lines.contains(&format!("Device idle: {}", expected["device_idle"])));
            assert!(lines.contains(&"Policy for UIDs: UID=10008 policy=4 (ALLOW_METERED_BACKGROUND)".into()));
            assert!(!lines.concat().contains("10007"));
        }
    }
}
