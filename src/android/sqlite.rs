//! Looking into an app's SQLite databases, by querying a copy on this computer.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use rusqlite::{
    Connection, OpenFlags,
    hooks::{AuthAction, AuthContext, Authorization},
    limits::Limit,
    types::ValueRef,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::Semaphore;

use super::{Actor, PackageName, names::checked_name};
use crate::{Code, Command, Device, Error, Result, command};

const LARGEST_COPY: usize = 64 << 20;
const COPY_PATIENCE: Duration = Duration::from_secs(60);
const QUERY_PATIENCE: Duration = Duration::from_secs(10);
const MOST_OUTPUT: usize = 5 << 20;
const MOST_MEMORY: i64 = 512 << 20;
const BLOB_BYTES_SHOWN: usize = 32;
static COPIES: Semaphore = Semaphore::const_new(2);
/// With an argument, these would set something.
const PRAGMAS_ALONE: &str =
    "application_id data_version encoding freelist_count page_count page_size schema_version user_version";
const PRAGMAS_OF_NAMES: &str = "foreign_key_check foreign_key_list index_info index_list index_xinfo integrity_check \
                                quick_check table_info table_list table_xinfo";
const ENTER: &str = "test ! -L databases || { echo 'databases is a link' >&2; exit 1; }; cd -P databases";
/// Prints `$f`, having checked that what was opened is that very file and not something that a link put in its place.
const PRINT: &str = r#"test -L "$f" || test -e "$f" || exit 44; test ! -L "$f" && test -f "$f" || { echo "not a regular file" >&2; exit 1; }
{ test "$(readlink /proc/self/fd/0)" = "$PWD/$f" && cat; } <"$f""#;
const MISSING: u8 = 44;

checked_name!(
    /// A file in an app's `databases` folder.
    DatabaseName,
    "a file name of at most 128 characters",
    |text| (1..=128).contains(&text.chars().count()) && !text.contains(['/', '\\', '\0', '\n']) && !matches!(text, "." | "..")
);

/// How to get at an app's private files.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(description = ""))]
#[serde(rename_all = "kebab-case")]
pub enum Access {
    /// As the app if it is debuggable, else as root.
    #[default]
    Auto,
    /// As the app.
    RunAs,
    /// As root.
    Root,
}

/// The databases of one app. See [`Device::databases`].
#[derive(Debug)]
pub struct Databases {
    actor: Actor,
    enter: Command,
}

/// The answer to a statement.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Rows {
    /// The columns' names.
    pub columns: Vec<String>,
    /// A blob is given as text: its first bytes in hexadecimal, and its size.
    pub rows: Vec<Vec<Value>>,
    /// Whether there are more rows.
    pub truncated: bool,
}

impl Device {
    /// An app's SQLite databases.
    pub async fn databases(&self, package: &PackageName, access: Access) -> Result<Databases> {
        let info = self.apps().info(package).await?;
        let actor = match access {
            Access::RunAs => self.as_app(package).await?,
            Access::Root => self.as_root().await?,
            Access::Auto => match self.as_app(package).await {
                Ok(actor) => actor,
                Err(refusal) => self.as_root().await.map_err(|error| error.context(refusal.message()))?,
            },
        };
        // `run-as` starts in the app's folder.
        let home = if actor.is_app() { ".".into() } else { info.data_dir.unwrap_or(format!("/data/data/{package}")) };
        let enter = command!("cd", "--", home).syntax("|| exit;").with("", Command::script(ENTER)).syntax("|| exit");
        Ok(Databases { actor: actor.with_timeout_of_at_least(COPY_PATIENCE), enter })
    }
}

impl Databases {
    /// Their names, without journals.
    pub async fn list(&self) -> Result<Vec<String>> {
        let names = match self.actor.query(self.enter.clone().then(command!("ls"))).await {
            Err(error) if error.code() == Code::NotFound && error.message().contains("databases") => String::new(),
            names => names?,
        };
        let is_database = |name: &&str| !["-wal", "-shm", "-journal"].iter().any(|end| name.ends_with(end));
        Ok(names.lines().filter(is_database).map(Into::into).collect())
    }

    /// Runs one statement that only reads, on a copy. The copy is not a transaction, so a busy app can tear it.
    pub async fn query(&self, database: &DatabaseName, statement: &str, most_rows: usize) -> Result<Rows> {
        let _turn = COPIES.acquire().await;
        let (main, log) = self.actor.device().within_timeout("copying the database", self.copy(database)).await?;
        let statement = statement.to_owned();
        crate::offload(move || {
            let local = |error| Error::local(&std::env::temp_dir(), error);
            let parent = tempfile::tempdir().map_err(local)?;
            let folder = parent.path().join("private");
            crate::files::create_private_folder(&folder).map_err(local)?;
            std::fs::write(folder.join("copy"), main).map_err(local)?;
            log.map(|log| std::fs::write(folder.join("copy-wal"), log)).transpose().map_err(local)?;
            run(&folder.join("copy"), &statement, most_rows).map_err(explain)
        })
        .await
    }

    /// The database, and its log if it has one.
    async fn copy(&self, database: &DatabaseName) -> Result<(Vec<u8>, Option<Vec<u8>>)> {
        let main = self.read(database, LARGEST_COPY).await?;
        let main =
            main.ok_or_else(|| Error::new(Code::NotFound, format!("the app has no database {:?}", &**database)))?;
        let log = self.read(&format!("{database}-wal"), LARGEST_COPY - main.len()).await?;
        Ok((main, log))
    }

    async fn read(&self, name: &str, limit: usize) -> Result<Option<Vec<u8>>> {
        let script =
            self.enter.clone().with("; for f in", command!(name)).with("; do", Command::script(PRINT)).syntax("; done");
        match self.actor.output_within(script, limit).await? {
            (_, true) => Err(Error::new(
                Code::LimitReached,
                format!("a database and its log are at most {} MiB", LARGEST_COPY >> 20),
            )),
            (output, _) if output.exit == MISSING => Ok(None),
            (output, _) => Ok(Some(output.checked(&format!("reading {name}"))?.stdout)),
        }
    }
}

/// Bounds the memory of all SQLite in this process, which has no bound for one connection. So it is for a program to call.
pub fn limit_memory() -> Result<()> {
    Connection::open_in_memory()
        .and_then(|any| any.pragma_update(None, "hard_heap_limit", MOST_MEMORY))
        .map_err(explain)
}

fn run(path: &Path, statement: &str, most_rows: usize) -> rusqlite::Result<Rows> {
    let mut connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    connection.pragma_update(None, "trusted_schema", false)?;
    connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, LARGEST_COPY as i32)?;
    connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
    let began = Instant::now();
    // One instruction can work on 64 MiB, so the clock is read often.
    connection.progress_handler(10, Some(move || began.elapsed() > QUERY_PATIENCE))?;
    connection.authorizer(Some(authorize))?;
    let mut statement = connection.prepare(statement)?;
    if statement.column_count() == 0 {
        return Err(rusqlite::Error::InvalidQuery);
    }
    let mut answer = Rows { columns: statement.column_names().map(Into::into).collect(), ..Rows::default() };
    let (mut rows, mut bytes) = (statement.raw_query(), 0);
    while let Some(row) = rows.next()? {
        let mut cells = Vec::new();
        for column in 0..answer.columns.len() {
            let cell = cell(row.get_ref(column)?);
            bytes += cell.as_str().map_or(8, str::len);
            answer.truncated = answer.rows.len() == most_rows || bytes > MOST_OUTPUT;
            if answer.truncated {
                return Ok(answer);
            }
            cells.push(cell);
        }
        answer.rows.push(cells);
    }
    Ok(answer)
}

fn authorize(context: AuthContext) -> Authorization {
    let is_in = |list: &str, name: &str| list.split(' ').any(|known| known.eq_ignore_ascii_case(name));
    let is_allowed = match context.action {
        AuthAction::Select | AuthAction::Read { .. } | AuthAction::Recursive => true,
        AuthAction::Function { function_name } => !is_in("load_extension fts3_tokenizer", function_name),
        AuthAction::Pragma { pragma_name, pragma_value } => {
            is_in(PRAGMAS_OF_NAMES, pragma_name) || pragma_value.is_none() && is_in(PRAGMAS_ALONE, pragma_name)
        }
        // Opening a virtual table, such as a full-text index, asks for this. The connection cannot write.
        AuthAction::Update { table_name: "sqlite_master", .. } => true,
        _ => false,
    };
    if is_allowed { Authorization::Allow } else { Authorization::Deny }
}

fn cell(value: ValueRef) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
        ValueRef::Blob(bytes) => {
            format!("x'{}' ({} bytes)", crate::hex(&bytes[..bytes.len().min(BLOB_BYTES_SHOWN)]), bytes.len()).into()
        }
    }
}

fn explain(error: rusqlite::Error) -> Error {
    use rusqlite::ErrorCode::*;
    match error.sqlite_error_code() {
        Some(DatabaseCorrupt | NotADatabase) => Error::new(Code::IntegrityFailed, error.to_string())
            .with_hint("the app may have been writing: stop it and try again. An encrypted database cannot be read"),
        Some(OperationInterrupted) => Error::timeout("the query", QUERY_PATIENCE).with_hint("narrow it"),
        Some(TooBig) => Error::new(Code::LimitReached, format!("a value is over {} MiB", LARGEST_COPY >> 20)),
        Some(OutOfMemory) => {
            Error::new(Code::LimitReached, format!("queries may use {} MiB of memory", MOST_MEMORY >> 20))
        }
        _ => {
            Error::invalid(error.to_string()).with_hint("one SELECT, WITH, EXPLAIN or informational PRAGMA is allowed")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_stop_at_5_mib_and_a_value_at_64() {
        let empty = tempfile::NamedTempFile::new().unwrap();
        let text = |length| run(empty.path(), &format!("select printf('%.*c', {length}, 'a')"), 9).unwrap().truncated;
        assert_eq!([MOST_OUTPUT, MOST_OUTPUT + 1].map(text), [false, true]);
        let refusal = explain(run(empty.path(), &format!("select zeroblob({})", LARGEST_COPY + 1), 9).unwrap_err());
        assert_eq!(refusal.to_string(), "LIMIT_REACHED: a value is over 64 MiB");
    }

    #[test]
    fn only_single_statements_that_read_are_run() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("db");
        let set_up =
            "create table t(a); insert into t values (1), (x'ff'), ('é'); create virtual table f using fts4(b)";
        Connection::open(&path).unwrap().execute_batch(set_up).unwrap();
        let rows = run(&path, "with x as (select a from t) select * from x;", 2).unwrap();
        assert_eq!(
            (serde_json::json!(rows.rows), rows.truncated),
            (serde_json::json!([[1], ["x'ff' (1 bytes)"]]), true)
        );
        for allowed in ["pragma table_info(t)", "PRAGMA user_version", "explain select 1", "select * from f"] {
            run(&path, allowed, 9).unwrap();
        }
        let other = folder.path().join("other");
        let (attach, vacuum) =
            (format!("attach '{}' as o", other.display()), format!("vacuum into '{}'", other.display()));
        for refused in
            ["delete from t returning a", "select 1; select 2", "pragma user_version=2", "", &attach, &vacuum]
        {
            assert_eq!(explain(run(&path, refused, 9).unwrap_err()).code(), Code::ArgsInvalid, "{refused}");
        }
        assert!(!other.exists());
    }
}
