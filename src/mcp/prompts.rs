//! Prompts: our four recipes, and those of plugins.

use rmcp::{ErrorData, model::*};

use crate::{
    Error, Result,
    android::PackageName,
    tools::{Caller, Toolbox},
};

struct Recipe {
    name: &'static str,
    description: &'static str,
    /// Each with whether it is required.
    arguments: &'static [(&'static str, bool)],
    /// `{package}` and `{project}` stand for the arguments, and `{filter}` for the log filter if there is a package.
    steps: &'static [&'static str],
}

const RECIPES: [Recipe; 4] = [
    Recipe {
        name: "debug-crash",
        description: "Reproduce an app's crash and find its cause",
        arguments: &[("packageName", true)],
        steps: &[
            "Start watching for crashes: adb_logcat_start{filter} and priority E.",
            "Restart {package}: adb_force_stop, then adb_start_app.",
            "Ask me to reproduce the crash, and wait for my answer.",
            "Collect adb_logcat_poll, adb_crash_report{filter}, adb_logcat{filter}, and adb_device_info.",
            "Stop the watcher with adb_logcat_stop.",
            "Diagnose: the first fatal entry, the likely cause, how sure you are, and what to try next.",
        ],
    },
    Recipe {
        name: "deploy-and-test",
        description: "Build, install and launch an app, and report how it started",
        arguments: &[("projectPath", true), ("packageName", true)],
        steps: &[
            "Build and install: adb_build_and_install with projectPath {project}.",
            "Start a watcher: adb_logcat_start{filter}.",
            "Launch {package} with adb_start_app.",
            "Capture the screen with adb_screencap.",
            "Read the log with adb_logcat_poll, then stop the watcher with adb_logcat_stop.",
            "Report whether it built, installed and started, what it shows, and any errors in its log.",
        ],
    },
    Recipe {
        name: "telephony-snapshot",
        description: "Read the cellular state and point out anomalies",
        arguments: &[],
        steps: &[
            "Read adb_telephony and adb_network.",
            "With adb_getprop, read gsm.sim.operator.alpha, gsm.operator.alpha and gsm.network.type.",
            "Summarise SIM, operator, radio type, signal and data, and point out anything that does not fit.",
        ],
    },
    Recipe {
        name: "airplane-cycle-test",
        description: "Cycle airplane mode and compare the cellular state before and after",
        arguments: &[("packageName", false)],
        steps: &[
            "Start a watcher: adb_logcat_start{filter}.",
            "Read adb_telephony.",
            "Run adb_airplane_cycle with delaySeconds 5.",
            "Allow 10 seconds for the modem to register, then read adb_telephony again.",
            "Compare the two readings, and read the log with adb_logcat_poll.",
            "Stop the watcher with adb_logcat_stop, and report what changed.",
        ],
    },
];

pub(super) fn list(toolbox: &Toolbox) -> Vec<Prompt> {
    let ours = RECIPES.iter().map(|recipe| {
        let arguments =
            recipe.arguments.iter().map(|(name, required)| PromptArgument::new(*name).with_required(*required));
        Prompt::new(recipe.name, Some(recipe.description), Some(arguments.collect()))
    });
    let mut all: Vec<_> = ours.collect();
    for (child, mut prompt) in
        toolbox.children().flat_map(|child| child.prompts.iter().map(move |it| (child, it.clone())))
    {
        prompt.name.insert_str(0, &child.prefix);
        if all.iter().all(|it| it.name != prompt.name) {
            all.push(prompt);
        }
    }
    all
}

pub(super) async fn get(caller: &Caller, request: GetPromptRequestParams) -> Result<GetPromptResult, ErrorData> {
    let got = match RECIPES.iter().find(|recipe| recipe.name == request.name) {
        Some(recipe) => recipe.filled(&request.arguments.unwrap_or_default()),
        None => of_plugin(caller, request).await,
    };
    got.map_err(|error| match error.code() {
        crate::Code::ArgsInvalid => ErrorData::invalid_params(error.to_string(), None),
        _ => ErrorData::internal_error(error.to_string(), None),
    })
}

async fn of_plugin(caller: &Caller, request: GetPromptRequestParams) -> Result<GetPromptResult> {
    let mut offers =
        caller.toolbox.children().filter_map(|child| Some((child, request.name.strip_prefix(&child.prefix)?)));
    let (child, name) = offers
        .find(|(child, name)| child.prompts.iter().any(|it| it.name == *name))
        .ok_or_else(|| Error::invalid(format!("there is no prompt {:?}", crate::first_chars(&request.name, 80))))?;
    let forwarded = GetPromptRequestParams::new(name).with_arguments(request.arguments.clone().unwrap_or_default());
    caller.forward("prompts/get", child.answer(child.peer.get_prompt(forwarded))).await
}

impl Recipe {
    fn filled(&self, arguments: &JsonObject) -> Result<GetPromptResult> {
        let given = |name: &str| arguments.get(name)?.as_str().map(str::trim).filter(|text| !text.is_empty());
        if let Some((name, _)) = self.arguments.iter().find(|(name, required)| *required && given(name).is_none()) {
            return Err(Error::invalid(format!("`{name}` is required")));
        }
        let package: Option<PackageName> = given("packageName").map(str::parse).transpose()?;
        let filter = package.as_ref().map(|package| format!(" with packageName {package}")).unwrap_or_default();
        let steps: String = (1..).zip(self.steps).map(|(number, step)| format!("\n{number}. {step}")).collect();
        let steps = steps.replace("{filter}", &filter).replace("{package}", package.as_deref().unwrap_or_default());
        let steps = steps.replace("{project}", &serde_json::json!(given("projectPath")).to_string());
        let text = format!("{}. Run any tool that is not listed through adb_call.{steps}", self.description);
        Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]).with_description(self.description))
    }
}
