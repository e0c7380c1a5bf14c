//! Stored results.

use crate::tools::prelude::*;

/// List stored results: those named with `result_handle`, and the latest answers that were cut.
#[derive(Deserialize, JsonSchema)]
pub struct ResultList {}

impl Tool for ResultList {
    const SPEC: Spec = Spec::new("adb_result_list", Effect::Read).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let results = call.caller().stored_results().await?;
        Ok(Reply::facts(crate::counted(results.len(), "stored result"), json!({"results": results})))
    }
}

/// Read a stored result, a page at a time.
#[derive(Deserialize, JsonSchema)]
pub struct ResultGet {
    tool: String,
    name: String,
    /// In characters
    #[serde(default)]
    offset: usize,
    #[schemars(range(min = 1))]
    limit: Option<usize>,
}

impl Tool for ResultGet {
    const SPEC: Spec = Spec::new("adb_result_get", Effect::Read).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let whole = call.caller().stored_result(&self.tool, &self.name).await?;
        let total = whole.chars().count();
        if self.offset > total {
            return Err(Error::invalid(format!("`offset` is past the end: there are {total} characters")));
        }
        let rest = &whole[crate::first_chars(&whole, self.offset).len()..];
        let page = crate::first_chars(rest, self.limit.unwrap_or(usize::MAX).min(call.room()));
        let end = self.offset + page.chars().count();
        let value =
            json!({"content": page, "offset": self.offset, "next": (end < total).then_some(end), "total": total});
        Ok(Reply::new(format!("Characters {} to {end} of {total}\n{page}", self.offset), value))
    }
}

/// Delete one stored result, or all of them.
#[derive(Deserialize, JsonSchema)]
pub struct ResultDrop {
    tool: Option<String>,
    name: Option<String>,
    #[serde(default)]
    all: bool,
}

impl Tool for ResultDrop {
    const SPEC: Spec = Spec::new("adb_result_drop", Effect::Write).without_device();

    async fn run(self, call: &Call) -> Result<Reply> {
        let only = match (self.tool.as_deref(), self.name.as_deref(), self.all) {
            (Some(tool), Some(name), false) => Some((tool, name)),
            (None, None, true) => None,
            _ => return Err(Error::invalid("give either `tool` and `name`, or `all`")),
        };
        match call.caller().drop_results(only).await? {
            0 if only.is_some() => Err(Error::new(Code::NotFound, "no such result is stored")),
            dropped => {
                Ok(Reply::new(format!("Dropped {}", crate::counted(dropped, "result")), json!({"dropped": dropped})))
            }
        }
    }
}
