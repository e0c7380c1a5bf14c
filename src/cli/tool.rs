//! `adbwire tool`: any tool of the catalog, with flags made from its schema.

use std::process::ExitCode;

use clap::{Arg, ArgAction};
use serde_json::{Map, Value};

use super::output;
use crate::{
    Client, Code, Error, Result,
    android::screen::ImageFormat,
    tools::{Caller, Entry, Outcome, Settings, Status, Toolbox, error_value, schema},
};

/// Run any tool of the catalog. With no name, list them
#[derive(clap::Args)]
pub(super) struct Tool {
    /// The tool's name, then its --parameter VALUE pairs, --json or --help
    #[arg(trailing_var_arg = true, value_name = "NAME")]
    words: Vec<String>,
    #[command(flatten)]
    settings: Settings,
}

impl Tool {
    pub async fn run(self, client: &Client) -> Result<ExitCode> {
        let mut toolbox = Toolbox::new(client.clone(), self.settings.clone())?;
        let name = self.words.first().map_or("adb_tools", String::as_str);
        // Plugins may be slow to start, so they are loaded only if they could matter.
        let built_in = find(&toolbox, name).map(|entry| entry.spec.name);
        if matches!(built_in, Err(_) | Ok("adb_tools" | "adb_call" | "adb_plugin_list")) {
            toolbox = Toolbox::with_plugins(client.clone(), self.settings).await?;
        }
        let entry = find(&toolbox, name)?;
        let matches = flags(entry).get_matches_from(self.words.iter().skip(1));
        let caller = Caller::operator(toolbox.clone());
        let Outcome { result, serial } = tokio::select! {
            outcome = caller.call_unattended(entry.spec.name, arguments(entry, &matches).into()) => outcome,
            () = super::interrupted() => Outcome { result: Err(Error::new(Code::Cancelled, "interrupted")), serial: None },
        };
        toolbox.close().await;

        let as_json = matches.get_flag("--json");
        let reply = match result {
            Err(error) if as_json => {
                return output::say(error_value(&error, serial.as_deref())).map(|()| ExitCode::FAILURE);
            }
            result => result?,
        };
        let (mut text, mut value) = (reply.text.clone(), as_json.then(|| reply.value()));
        if let Some(image) = &reply.image {
            let extension = if image.format == ImageFormat::Png { "png" } else { "jpg" };
            let name = format!("{}.{extension}", crate::store::unique_name("screen"));
            let path = client.store().folder("screenshots")?.join(name);
            crate::files::write(&path, &image.bytes)?;
            text += &format!("\nThe image is in {}", path.display());
            value.iter_mut().for_each(|value| value["image"] = path.to_string_lossy().into());
        }
        if self.words.is_empty() {
            text += "\n\n`adbwire tool NAME --help` describes one, and `adbwire tool NAME --parameter VALUE` runs it.";
        }
        match value {
            Some(value) => drop(output::write(format!("{value}\n").as_bytes())?),
            None => output::say(text)?,
        }
        Ok(if reply.status == Status::Ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

/// A built-in tool may be named without its prefix.
fn find<'a>(toolbox: &'a Toolbox, name: &str) -> Result<&'a Entry> {
    match toolbox.find(&format!("adb_{}", name.replace('-', "_"))) {
        Err(error) if error.code() != Code::PolicyBlocked => toolbox.find(name),
        found => found,
    }
}

fn flags(entry: &Entry) -> clap::Command {
    let flag = |(name, schema, required): (&str, &Value, bool)| {
        let kebab: String = name.chars().flat_map(|c| c.is_uppercase().then_some('-').into_iter().chain([c])).collect();
        let kebab = kebab.to_lowercase().replace('_', "-");
        let help = format!("{} [{}]", schema["description"].as_str().unwrap_or_default(), schema::form(schema));
        let arg = Arg::new(name.to_owned()).long(name.to_owned()).help(help.trim().to_owned()).required(required);
        let arg = arg.aliases((kebab != name).then_some(kebab)).value_name("VALUE");
        match schema["type"].as_str() {
            Some("boolean") => arg.num_args(0..=1).default_missing_value("true"),
            Some("array") => arg.action(ArgAction::Append).allow_hyphen_values(true),
            _ => arg.allow_hyphen_values(true),
        }
    };
    clap::Command::new(format!("adbwire tool {}", entry.spec.name))
        .no_binary_name(true)
        .about(format!("{} ({})", entry.description(), entry.spec.effect))
        .args(schema::parameters(entry.schema()).map(flag))
        .arg(Arg::new("--json").long("json").action(ArgAction::SetTrue).help("Print the result as JSON"))
}

/// Every value is passed as text, which validation turns into the declared type.
fn arguments(entry: &Entry, matches: &clap::ArgMatches) -> Map<String, Value> {
    let given = |(name, ..): (&str, _, _)| {
        let mut values: Vec<Value> = matches.get_many::<String>(name)?.map(|value| value.as_str().into()).collect();
        Some((name.into(), if values.len() == 1 { values.remove(0) } else { values.into() }))
    };
    schema::parameters(entry.schema()).filter_map(given).collect()
}
