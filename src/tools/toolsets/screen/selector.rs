//! The parameters that find an element.

use crate::{
    android::ui::{Ref, Selector, Target},
    tools::prelude::*,
};

// They are repeated in several listed tools, so only what a name does not say is described.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Criteria {
    /// Part of any label, in any case
    text: Option<String>,
    resource_id: Option<String>,
    content_desc: Option<String>,
    class_name: Option<String>,
    focused: Option<bool>,
    enabled: Option<bool>,
    checked: Option<bool>,
    selected: Option<bool>,
    clickable: Option<bool>,
    scrollable: Option<bool>,
    exact: Option<bool>,
}

impl Criteria {
    pub fn named(text: Option<String>, resource_id: Option<String>) -> Self {
        Self { text, resource_id, ..Self::default() }
    }

    pub fn exact_by_default(self) -> Self {
        Self { exact: self.exact.or(Some(true)), ..self }
    }

    pub fn selector(self) -> Result<Selector> {
        let selector = self.unchecked();
        selector.check().map(|()| selector)
    }

    /// The element that either `reference` or these criteria name.
    pub fn target(self, reference: Option<&str>, index: Option<usize>) -> Result<Target> {
        let selector = self.unchecked();
        match (reference.filter(|text| !text.is_empty()), selector.is_empty()) {
            (Some(reference), true) => reference.parse::<Ref>().map(Target::Ref),
            (Some(_), false) => Err(Error::invalid("give `ref` or a selector, not both")),
            (None, true) => Err(Error::invalid("no element is named").with_hint("give `ref` or `text`")),
            (None, false) => selector.check().map(|()| match index {
                Some(index) => Target::Nth(selector, index),
                None => Target::Match(selector),
            }),
        }
    }

    fn unchecked(self) -> Selector {
        let Self { text, resource_id, content_desc, class_name, focused, enabled, checked, selected, .. } = self;
        let (clickable, scrollable, exact) = (self.clickable, self.scrollable, self.exact == Some(true));
        Selector {
            text,
            resource_id,
            content_desc,
            class_name,
            focused,
            enabled,
            checked,
            selected,
            clickable,
            scrollable,
            exact,
        }
    }
}
