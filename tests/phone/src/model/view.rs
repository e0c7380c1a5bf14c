//! The views that screens are made of.

use std::fmt;
use std::sync::Arc;

use super::Model;

type Action = Arc<dyn Fn(&mut Model) + Send + Sync>;
type Scroll = Arc<dyn Fn(&mut Model, i32) + Send + Sync>;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Rect {
    pub left: i32,
    pub top: i32,
    pub right: i32,
    pub bottom: i32,
}

impl Rect {
    pub fn new(left: i32, top: i32, right: i32, bottom: i32) -> Self {
        Self { left, top, right, bottom }
    }

    pub fn centre(self) -> (i32, i32) {
        ((self.left + self.right) / 2, (self.top + self.bottom) / 2)
    }

    pub fn contains(self, (x, y): (i32, i32)) -> bool {
        (self.left..self.right).contains(&x) && (self.top..self.bottom).contains(&y)
    }

    /// The part of this rectangle between these edges, given in hundredths of its width and height.
    pub fn part(self, left: i32, top: i32, right: i32, bottom: i32) -> Self {
        let x = |share| self.left + (self.right - self.left) * share / 100;
        let y = |share| self.top + (self.bottom - self.top) * share / 100;
        Self::new(x(left), y(top), x(right), y(bottom))
    }

    pub(crate) fn within(self, outer: Self) -> Self {
        let (left, top) = (self.left.max(outer.left), self.top.max(outer.top));
        Self::new(left, top, self.right.min(outer.right).max(left), self.bottom.min(outer.bottom).max(top))
    }

    pub(crate) fn inset(self, by: i32) -> Self {
        Self::new(self.left + by, self.top + by, self.right - by, self.bottom - by)
    }
}

impl fmt::Display for Rect {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "[{},{}][{},{}]", self.left, self.top, self.right, self.bottom)
    }
}

/// A node of the UI tree.
#[derive(Clone, Default)]
pub struct View {
    pub class: String,
    pub bounds: Rect,
    /// A name such as `login`, or a whole resource id.
    pub id: String,
    /// What focus, fields and [`crate::Tap`] know it by. It is the id, unless set.
    pub key: String,
    pub text: String,
    pub description: String,
    /// What an empty field shows, and reports as its text.
    pub hint: String,
    /// None unless it is checkable.
    pub checked: Option<bool>,
    pub disabled: bool,
    pub focusable: bool,
    pub focused: bool,
    pub password: bool,
    pub selected: bool,
    pub children: Vec<View>,
    pub on_click: Option<Action>,
    pub on_long_click: Option<Action>,
    /// Gets the distance that the finger moved up.
    pub on_scroll: Option<Scroll>,
    /// What Enter does in a field.
    pub on_enter: Option<Action>,
}

impl View {
    /// A class with no dot is one of `android.widget`.
    pub fn new(class: &str, bounds: Rect) -> Self {
        let class = if class.contains('.') { class.into() } else { format!("android.widget.{class}") };
        Self { class, bounds, ..Self::default() }
    }

    pub fn label(text: &str, bounds: Rect) -> Self {
        Self::new("TextView", bounds).text(text)
    }

    pub fn button(text: &str, bounds: Rect, action: impl Fn(&mut Model) + Send + Sync + 'static) -> Self {
        Self::new("Button", bounds).text(text).on_click(action)
    }

    /// A text field, whose text is kept in [`Model::fields`] under its id.
    pub fn field(id: &str, hint: &str, bounds: Rect) -> Self {
        Self { hint: hint.into(), ..Self::new("EditText", bounds).id(id).on_click(|_| {}).on_long_click(|_| {}) }
    }

    pub fn id(self, id: &str) -> Self {
        Self { id: id.into(), key: id.into(), ..self }
    }

    pub fn key(self, key: &str) -> Self {
        Self { key: key.into(), ..self }
    }

    pub fn text(self, text: &str) -> Self {
        Self { text: text.into(), ..self }
    }

    pub fn description(self, description: &str) -> Self {
        Self { description: description.into(), ..self }
    }

    pub fn children(self, children: impl IntoIterator<Item = Self>) -> Self {
        Self { children: children.into_iter().collect(), ..self }
    }

    pub fn on_click(self, action: impl Fn(&mut Model) + Send + Sync + 'static) -> Self {
        Self { on_click: Some(Arc::new(action)), focusable: true, ..self }
    }

    pub fn on_long_click(self, action: impl Fn(&mut Model) + Send + Sync + 'static) -> Self {
        Self { on_long_click: Some(Arc::new(action)), ..self }
    }

    pub fn on_scroll(self, action: impl Fn(&mut Model, i32) + Send + Sync + 'static) -> Self {
        Self { on_scroll: Some(Arc::new(action)), ..self }
    }

    pub fn is_field(&self) -> bool {
        self.class.ends_with("EditText")
    }

    /// This view and all inside it, in drawing order.
    pub fn all(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.children.iter().flat_map(Self::all)).collect()
    }

    /// The first view with this key or text.
    pub fn find(&self, name: &str) -> Option<&Self> {
        self.all().into_iter().find(|view| view.key == name || view.text == name)
    }

    /// The first text or description on it or inside it.
    pub(crate) fn caption(&self) -> Option<&str> {
        self.all()
            .into_iter()
            .flat_map(|view| [&view.text, &view.description])
            .map(String::as_str)
            .find(|it| !it.is_empty())
    }

    /// Fills in focus and the text of fields.
    pub(super) fn bind(&mut self, model: &Model) {
        if self.key.is_empty() {
            self.key = self.bounds.to_string();
        }
        self.focused = model.focus.as_ref().map_or(self.focused, |key| *key == self.key);
        if self.is_field() {
            self.text = match model.fields.get(&self.key).unwrap_or(&self.text) {
                text if text.is_empty() => self.hint.clone(),
                text if self.password => "•".repeat(text.encode_utf16().count()),
                text => text.clone(),
            };
        }
        self.children.iter_mut().for_each(|child| child.bind(model));
    }
}
