//! Finding, starting and stopping apps.

use crate::{
    android::{
        PackageName,
        apps::{ActivityName, Link, Origin, ensure_survived},
    },
    counted,
    tools::{prelude::*, seen::Acted},
};

/// Start an app. Answers with its first screen, or with the cause if it crashed.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StartApp {
    /// A word of the name gets suggestions
    package_name: PackageName,
    activity: Option<ActivityName>,
    #[schemars(extend("default" = true))]
    observe: bool,
}

impl Tool for StartApp {
    const SPEC: Spec = Spec::new("adb_start_app", Effect::Write).core();

    async fn run(self, call: &Call) -> Result<Reply> {
        let (apps, package) = (call.device().await?.apps(), &self.package_name);
        if call.device().await?.vega().await?.is_some() {
            return crate::tools::vega::launch(call, package, self.activity.is_some()).await;
        }
        let launching = async {
            match &self.activity {
                Some(activity) => apps.launch_activity(package, activity).await,
                None => apps.launch(package).await,
            }
        };
        call.shows(None).await?;
        let acted = call.act(self.observe, launching).await?;
        unless_it_died(call, package, acted).await
    }
}

/// An app may draw its first frame and die while the screen is being read.
async fn unless_it_died<T>(call: &Call, package: &str, acted: Acted<T>) -> Result<Reply>
where
    Reply: From<Acted<T>>,
{
    let crashes = acted.observation.as_ref().and_then(|observation| observation.crashes.as_deref().ok());
    match ensure_survived(package, crashes.unwrap_or_default()) {
        Ok(()) => Ok(acted.into()),
        Err(error) => call.shows(None).await.and(Err(error)),
    }
}

/// Stop an app and its background work. Its data is kept.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ForceStop {
    package_name: PackageName,
}

impl Tool for ForceStop {
    const SPEC: Spec = Spec::new("adb_force_stop", Effect::Write).core();

    async fn run(self, call: &Call) -> Result<Reply> {
        call.device().await?.apps().stop(&self.package_name).await.map(Reply::of)
    }
}

/// Open a web address or an app's deep link. Links that dial, message or reach private content need approval.
#[derive(Deserialize, JsonSchema)]
pub struct OpenUrl {
    url: Link,
    #[schemars(extend("default" = true))]
    observe: bool,
}

impl Tool for OpenUrl {
    const SPEC: Spec = Spec::new("adb_open_url", Effect::Destructive).or_just(Effect::Write);

    async fn intent(&self, _: &Call) -> Result<Intent> {
        Ok(match self.url.is_sensitive() {
            true => {
                Intent::new(Effect::Destructive).noting("Such a link can dial, message, pay or open private content.")
            }
            false => Intent::new(Effect::Write),
        })
    }

    async fn run(self, call: &Call) -> Result<Reply> {
        let acted = call.act(self.observe, call.device().await?.apps().open_url(&self.url)).await?;
        let component = acted.outcome.component.clone().unwrap_or_default();
        unless_it_died(call, component.split('/').next().unwrap_or_default(), acted).await
    }
}

/// List the installed packages, to find the name of an app.
#[derive(Deserialize, JsonSchema)]
pub struct ListPackages {
    /// Part of the name
    filter: Option<String>,
    #[serde(default)]
    r#type: Origin,
}

impl Tool for ListPackages {
    const SPEC: Spec = Spec::new("adb_list_packages", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let wanted = self.filter.unwrap_or_default().to_lowercase();
        let mut names = call.device().await?.apps().list(self.r#type).await?;
        names.retain(|name| name.to_lowercase().contains(&wanted));
        let lines: String = names.iter().map(|name| format!("\n{}", crate::printable(name))).collect();
        Ok(Reply::new(counted(names.len(), "package") + &lines, json!({"count": names.len(), "packages": names})))
    }
}
