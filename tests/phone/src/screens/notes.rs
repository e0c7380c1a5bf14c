//! A notes app: a login form, a long list, and a page for each note with a switch and a dialog.

use std::sync::Arc;

use super::{dialog, page};
use crate::{ActivityInfo, Model, Package, View, Window};

pub const NOTES: &str = "com.example.notes";
/// The user name that the login form accepts.
pub const USER: &str = "ada@example.com";
/// The password that the login form accepts.
pub const PASSWORD: &str = "c0rrect h0rse$";

const COUNT: i32 = 60;
const ROWS: i32 = 10;
/// The height of a row, in hundredths of the screen.
const ROW_HEIGHT: i32 = 8;

pub(super) fn package() -> Package {
    let mut package = Package::with_launcher(Window::new(NOTES, ".LoginActivity", login));
    package.activities.push(ActivityInfo {
        window: list_window(),
        category: String::new(),
        schemes: vec!["notes".into()],
    });
    package
}

/// The button is low enough for the keyboard to cover it.
fn login(model: &Model) -> View {
    let screen = model.bounds();
    let password = View::field("password", "Password", screen.part(6, 30, 94, 36));
    let views = [
        View::field("username", "Email", screen.part(6, 22, 94, 28)),
        View { password: true, on_enter: Some(Arc::new(sign_in)), ..password },
        View::button("Sign in", screen.part(6, 72, 94, 78), sign_in).id("sign_in"),
    ];
    let error = View::label("Wrong email or password", screen.part(6, 38, 94, 42)).id("error");
    page(model, "Welcome to Notes", views.into_iter().chain((model.number("refused") == 1).then_some(error)))
}

fn sign_in(model: &mut Model) {
    let accepted = model.field("username") == USER && model.field("password") == PASSWORD;
    model.numbers.insert("refused".into(), (!accepted).into());
    if accepted {
        model.log(NOTES, 'I', "Notes", "Signed in");
        model.windows.pop();
        model.open(list_window());
    } else {
        model.log(NOTES, 'W', "Notes", "Sign-in refused");
    }
}

fn list_window() -> Window {
    Window::new(NOTES, ".NotesActivity", list)
}

/// Scrolls by whole rows, so that a row keeps its bounds and id while its note changes.
fn list(model: &Model) -> View {
    let notes = (1..=COUNT).filter(|note| model.number(&format!("deleted {note}")) == 0);
    let rows = (0..ROWS).zip(notes.skip(model.number("first_row") as usize)).map(|(place, note)| {
        let top = 14 + place * ROW_HEIGHT;
        let bounds = model.bounds().part(0, top, 100, top + ROW_HEIGHT);
        let title = View::label(&format!("Note {note}"), bounds.part(4, 10, 80, 90)).id("note_title");
        let row = View::new("LinearLayout", bounds).id("row").key(&format!("row {place}")).children([title]);
        row.on_click(move |model| model.open(Window::new(NOTES, ".DetailActivity", move |model| detail(model, note))))
            .on_long_click(move |model| ask_to_delete(model, note))
    });
    let list = View::new("androidx.recyclerview.widget.RecyclerView", model.bounds().part(0, 14, 100, 94));
    page(model, "All notes", [list.id("notes").children(rows).on_scroll(scroll)])
}

fn scroll(model: &mut Model, distance: i32) {
    let before = model.number("first_row");
    let after = (before + distance * 100 / (model.size().1 * ROW_HEIGHT)).clamp(0, COUNT - ROWS);
    if after != before {
        model.numbers.insert("first_row".into(), after);
        model.start_transition();
    }
}

fn detail(model: &Model, note: i32) -> View {
    let (screen, key) = (model.bounds(), format!("pinned {note}"));
    let pinned = model.number(&key) == 1;
    let switch = View::new("Switch", screen.part(4, 34, 96, 40)).id("pinned").text("Pinned").on_click(move |model| {
        model.numbers.insert(key.clone(), (!pinned).into());
    });
    let views = [
        View::new("ImageButton", screen.part(76, 6, 96, 12)).id("up").description("Back").on_click(Model::close),
        View::label(&format!("The text of note {note}."), screen.part(4, 16, 96, 30)).id("body"),
        View { checked: Some(pinned), ..switch },
        View::button("Delete", screen.part(4, 44, 48, 50), move |model| ask_to_delete(model, note)).id("delete"),
        View { disabled: true, ..View::button("Share", screen.part(52, 44, 96, 50), |_| {}).id("share") },
    ];
    page(model, &format!("Note {note}"), views)
}

fn ask_to_delete(model: &mut Model, note: i32) {
    model.open(dialog(model.front(), format!("Delete note {note}?"), ["Delete", "Cancel"], move |model| {
        model.numbers.insert(format!("deleted {note}"), 1);
        if model.front().class.ends_with("DetailActivity") {
            model.close();
        }
    }));
}
