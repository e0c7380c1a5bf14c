//! Looking into installed apps.

use crate::{
    android::{
        PackageName,
        apps::{Component, Permission},
        sqlite::{Access, DatabaseName},
    },
    counted,
    tools::prelude::*,
};

const SCHEMA: &str = "select sql from sqlite_master where sql is not null order by tbl_name, type desc";

/// An installed app's version, SDK levels, uid, paths, install times, flags and permissions.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PackageInfo {
    package_name: PackageName,
}

impl Tool for PackageInfo {
    const SPEC: Spec = Spec::new("adb_package_info", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let info = call.device().await?.apps().info(&self.package_name).await?;
        let mut facts = json!(info);
        facts.as_object_mut().and_then(|facts| facts.shift_remove("permissions"));
        Ok(Reply::new(Reply::facts("", facts).text + &by_state(&info.permissions), info))
    }
}

/// List the permissions that an app asks for, and whether each is granted.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListPermissions {
    package_name: PackageName,
    #[schemars(extend("default" = "all"))]
    filter: Grants,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Grants {
    All,
    Granted,
    Denied,
}

impl Tool for ListPermissions {
    const SPEC: Spec = Spec::new("adb_list_permissions", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let mut permissions = call.device().await?.apps().info(&self.package_name).await?.permissions;
        let granted = permissions.iter().filter(|permission| permission.granted).count();
        let denied = permissions.len() - granted;
        permissions.retain(|it| self.filter != if it.granted { Grants::Denied } else { Grants::Granted });
        let text = format!("{granted} granted, {denied} not{}", by_state(&permissions));
        Ok(Reply::new(text, json!({"granted": granted, "denied": denied, "permissions": permissions})))
    }
}

/// A line for each kind and state. Android's own permissions go by their last word, which tools accept too.
fn by_state(permissions: &[Permission]) -> String {
    let mut groups = std::collections::BTreeMap::<_, Vec<_>>::new();
    for Permission { name, kind, granted } in permissions {
        let group = format!(
            "{} {}",
            if *granted { "granted" } else { "not granted" },
            json!(kind).as_str().unwrap_or_default()
        );
        groups.entry(group).or_default().push(name.strip_prefix("android.permission.").unwrap_or(name));
    }
    groups.into_iter().map(|(group, names)| format!("\n{group}: {}", names.join(" "))).collect()
}

/// List an app's activities, services and receivers with their intent filters: actions, categories, deep links.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ResolveIntents {
    package_name: PackageName,
}

impl Tool for ResolveIntents {
    const SPEC: Spec = Spec::new("adb_resolve_intents", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let components = call.device().await?.apps().info(&self.package_name).await?.components;
        let line = |Component { kind, name, actions, categories, data }: &Component| {
            let filters: Vec<&str> = [actions, categories, data].into_iter().flatten().map(String::as_str).collect();
            format!("\n{kind} {}", crate::printable(&format!("{name}: {}", filters.join(" "))))
        };
        let text = format!("{} with intent filters", counted(components.len(), "component"));
        Ok(Reply::new(text + &components.iter().map(line).collect::<String>(), json!({"components": components})))
    }
}

/// List an installed app's base and split APKs with their sizes.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListSplits {
    package_name: PackageName,
}

impl Tool for ListSplits {
    const SPEC: Spec = Spec::new("adb_list_splits", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let splits = call.device().await?.apps().splits(&self.package_name).await?;
        let total: Option<u64> = splits.iter().map(|split| split.size).sum();
        Ok(Reply::facts(counted(splits.len(), "APK"), json!({"totalBytes": total, "splits": splits})))
    }
}

/// Copy an installed app's APKs to the host.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ExtractApks {
    package_name: PackageName,
    /// By default in the data folder
    output_dir: Option<String>,
}

impl Tool for ExtractApks {
    const SPEC: Spec = Spec::new("adb_extract_apks", Effect::Write).or_just(Effect::Read);

    async fn intent(&self, _: &Call) -> Result<Intent> {
        Ok(Intent::either(self.output_dir.is_some(), Effect::Write, Effect::Read))
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let folder = match &self.output_dir {
            Some(folder) => call.paths().writable(folder)?,
            None => match call.store().folder("extracted")?.join(&*self.package_name) {
                taken if taken.exists() => taken.with_file_name(crate::store::unique_name(&self.package_name)),
                free => free,
            },
        };
        let files = call.device().await?.apps().extract(&self.package_name, &folder).await?;
        let files: Vec<_> =
            files.iter().map(|(path, bytes)| json!({"path": path.to_string_lossy(), "bytes": bytes})).collect();
        Ok(Reply::facts(format!("Extracted {}", counted(files.len(), "APK")), json!({"files": files})))
    }
}

/// List the APEX system modules and their versions.
#[derive(Deserialize, JsonSchema)]
pub struct ApexList {}

impl Tool for ApexList {
    const SPEC: Spec = Spec::new("adb_apex_list", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let modules = call.device().await?.apps().modules().await?;
        Ok(Reply::facts(counted(modules.len(), "module"), json!({"modules": modules})))
    }
}

/// List an app's SQLite databases, show a schema, or run one read-only SQL query on a copy. Needs a debuggable app or root.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SqliteInspect {
    package_name: PackageName,
    #[schemars(extend("default" = "list"))]
    action: SqliteAction,
    /// A name from `list`
    database: Option<DatabaseName>,
    #[schemars(length(max = 8192))]
    query: Option<String>,
    #[schemars(range(min = 1, max = 1000), extend("default" = 100))]
    max_rows: usize,
    #[serde(default)]
    access: Access,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum SqliteAction {
    List,
    Schema,
    Query,
}

impl Tool for SqliteInspect {
    const SPEC: Spec = Spec::new("adb_sqlite_inspect", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let statement = match (self.action, &self.database, &self.query) {
            (SqliteAction::List, _, None) => None,
            (SqliteAction::Schema, Some(database), None) => Some((database, SCHEMA, 10_000)),
            (SqliteAction::Query, Some(database), Some(query)) => Some((database, &**query, self.max_rows)),
            _ => {
                return Err(Error::invalid(
                    "action `schema` needs `database`; `query` goes with action `query` and `database`",
                ));
            }
        };
        let databases = call.device().await?.databases(&self.package_name, self.access).await?;
        let Some((database, statement, most_rows)) = statement else {
            let names = databases.list().await?;
            return Ok(Reply::facts(counted(names.len(), "database"), json!({"databases": names})));
        };
        crate::android::sqlite::limit_memory()?;
        let rows = databases.query(database, statement, most_rows).await?;
        let more = match rows.truncated {
            true if rows.rows.len() < most_rows => ", and there are more past the first 5 MiB",
            true => ", and there are more",
            false => "",
        };
        let mut text = format!("{}{more}\n{}", counted(rows.rows.len(), "row"), json!(rows.columns));
        text.extend(rows.rows.iter().map(|row| format!("\n{}", json!(row))));
        Ok(Reply::new(text, rows))
    }
}
