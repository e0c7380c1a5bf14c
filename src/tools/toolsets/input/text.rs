//! Typing, and the clipboard.

use crate::{
    android::ui::{Action, Ref, Typing},
    counted,
    quoted::Quoted,
    tools::{prelude::*, secrets},
};

/// Type into a field and read it back. Answers with what changed.
#[derive(Deserialize, JsonSchema)]
pub struct InputText {
    #[schemars(length(max = 5000))]
    text: Option<String>,
    /// Instead of text: the NAME of a password that the user set as ADBWIRE_SECRET_NAME
    secret: Option<String>,
    /// The field, if it is not focused
    r#ref: Option<String>,
    /// Empty it first
    #[serde(default)]
    clear: bool,
    /// Then press Enter
    #[serde(default)]
    submit: bool,
    #[schemars(extend("default" = true))]
    observe: bool,
}

impl Tool for InputText {
    const SPEC: Spec = Spec::new("adb_input_text", Effect::Write).core().secrets(&["text"]);

    async fn run(self, call: &Call) -> Result<Reply> {
        let given = |text: Option<String>| text.filter(|text| !text.is_empty());
        let typing = match (given(self.text), given(self.secret)) {
            (Some(text), None) => Typing::text(text),
            (None, Some(name)) => Typing::secret(secrets::named(&name)?),
            (None, None) if self.clear => Typing::text(""),
            _ => return Err(Error::invalid("give either `text` or `secret`, or just `clear`")),
        };
        let field = given(self.r#ref).map(|text| text.parse::<Ref>()).transpose()?;
        let typing = field.into_iter().fold(typing, Typing::into_field);
        let typing = typing.clear(self.clear).submit(self.submit).read_back(self.observe);
        if let Some(vega) = call.device().await?.vega().await? {
            return crate::tools::vega::perform(vega, Action::Type(typing)).await;
        }
        call.act(self.observe, call.device().await?.ui().type_text(typing)).await.map(Reply::from)
    }
}

/// Read or write the clipboard. Stock Android needs the Clipper app for it; to fill a field, use adb_input_text.
#[derive(Deserialize, JsonSchema)]
pub struct Clipboard {
    action: Access,
    #[schemars(length(max = 10_000))]
    text: Option<String>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Access {
    Read,
    Write,
}

impl Tool for Clipboard {
    const SPEC: Spec = Spec::new("adb_clipboard", Effect::Write).or_just(Effect::Read).secrets(&["text"]);

    async fn intent(&self, _: &Call) -> Result<Intent> {
        Ok(Intent::either(self.action == Access::Write, Effect::Write, Effect::Read))
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let input = call.device().await?.input();
        match (self.action, self.text) {
            (Access::Read, _) => {
                let text = input.clipboard().await?;
                let pieces: Vec<char> = text.chars().collect();
                let lines =
                    pieces.chunks(Quoted::LONGEST).map(|piece| format!("\n{}", Quoted(&String::from_iter(piece))));
                let verdict = format!("The clipboard holds {}.", counted(pieces.len(), "character"));
                Ok(Reply::new(verdict + &lines.collect::<String>(), json!({"text": text})))
            }
            (Access::Write, Some(text)) => {
                input.set_clipboard(&text).await?;
                Ok(Reply::new("Copied, verified.", json!({"verified": true})))
            }
            (Access::Write, None) => Err(Error::invalid("`text` is required to write")),
        }
    }
}
