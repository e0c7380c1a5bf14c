//! Any value as compact text: a line a field, and a table for a list of flat records.

use serde_json::Value;

/// A nested record whose fields fit in this many bytes takes one line.
const INLINE: usize = 160;

pub(super) fn render(value: &Value) -> String {
    let mut text = String::new();
    block(&mut text, value, "");
    text
}

fn block(out: &mut String, value: &Value, indent: &str) {
    let deeper = format!("{indent} ");
    match value {
        Value::Object(fields) => {
            // An empty list of errors is the usual case, and says nothing.
            for (key, value) in fields.iter().filter(|(key, value)| *key != "errors" || !is_empty(value)) {
                let key = crate::printable(key);
                match inline(value) {
                    Some(text) => *out += &format!("{indent}{key}: {text}\n"),
                    None => {
                        *out += &format!("{indent}{key}:\n");
                        block(out, value, &deeper);
                    }
                }
            }
        }
        Value::Array(items) => match table(items) {
            Some(rows) => out.extend(rows.iter().map(|row| format!("{indent}{row}\n"))),
            None => items.iter().for_each(|item| {
                let start = out.len();
                block(out, item, &deeper);
                if item.is_object() && out.len() > start {
                    out.replace_range(start..start + deeper.len(), &format!("{indent}-"));
                }
            }),
        },
        Value::String(text) => {
            out.extend(text.lines().map(|line| format!("{indent}{}\n", crate::printable(&line.replace('\t', " ")))));
        }
        Value::Null => {}
        scalar => *out += &format!("{indent}{scalar}\n"),
    }
}

fn is_empty(value: &Value) -> bool {
    value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(|fields| fields.is_empty())
}

/// The value in one line, if it reads well so.
fn inline(value: &Value) -> Option<String> {
    let flat = |value: &Value| if value.is_object() { None } else { inline(value) };
    let joined = |parts: Option<Vec<String>>| Some(parts?.join(", ")).filter(|line| line.len() <= INLINE);
    match value {
        _ if is_empty(value) => Some("none".into()),
        Value::String(text) if text.is_empty() => Some("\"\"".into()),
        Value::String(text) => (!text.trim_end().contains('\n')).then(|| crate::printable(text.trim_end())),
        Value::Array(items) => joined(items.iter().map(flat).collect()),
        Value::Object(fields) => {
            let field = |(key, value): (&String, _)| Some(format!("{}={}", crate::printable(key), flat(value)?));
            joined(fields.iter().map(field).collect())
        }
        Value::Number(number) => Some(match number.as_f64().filter(|it| number.is_f64() && it.abs() >= 0.1) {
            Some(fraction) => ((fraction * 1e3).round() / 1e3).to_string(),
            None => number.to_string(),
        }),
        scalar => Some(scalar.to_string()),
    }
}

/// A header and a row for each record, if all are flat. Columns that hold only nulls are left out.
fn table(items: &[Value]) -> Option<Vec<String>> {
    let mut columns: Vec<&str> = Vec::new();
    for item in items {
        for (key, value) in item.as_object()? {
            if !value.is_null() && !columns.contains(&&**key) {
                columns.push(key);
            }
        }
    }
    let cell = |value: &Value| if value.is_null() { Some("-".into()) } else { inline(value) };
    let row = |item: &Value| Some(columns.iter().map(|key| cell(&item[key])).collect::<Option<Vec<_>>>()?.join("\t"));
    std::iter::once(Some(columns.join("\t"))).chain(items.iter().map(row)).filter(|_| !items.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn fields_are_lines_and_flat_records_a_table() {
        let value = json!({
            "level": 0.30000000000000004, "health": null, "screen": {"width": 1, "height": 2}, "errors": {},
            "rows": [{"pid": 1, "name": "a\u{1b}", "user": null}, {"pid": 2, "name": null, "user": null}],
            "crashes": [{"stack": "x\ny"}], "tags": [],
        });
        let text = "level: 0.3\nhealth: null\nscreen: width=1, height=2\nrows:\n pid\tname\n 1\ta\\u{1b}\n 2\t-\n\
                    crashes:\n -stack:\n   x\n   y\ntags: none\n";
        assert_eq!(super::render(&value), text);
    }
}
