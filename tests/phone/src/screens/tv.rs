//! A TV app with a grid of tiles, which only the leanback launcher lists.

use super::page;
use crate::{Model, Package, View, Window};

pub const TV_APP: &str = "com.example.cinema";
pub(super) const CATEGORY: &str = "android.intent.category.LEANBACK_LAUNCHER";

/// The last one is six moves from the first.
const TILES: [[&str; 5]; 3] = [
    ["News", "Sport", "Music", "Kids", "Comedy"],
    ["Drama", "Science", "History", "Travel", "Food"],
    ["Cars", "Art", "Space", "Ocean", "Nature"],
];

pub(super) fn package() -> Package {
    let mut package = Package::with_launcher(Window::new(TV_APP, ".BrowseActivity", browse));
    package.activities[0].category = CATEGORY.into();
    package
}

fn browse(model: &Model) -> View {
    let rows = (0..).zip(TILES).map(|(row, names)| {
        let strip = model.bounds().part(4, 18 + row * 26, 96, 42 + row * 26);
        let tiles = (0..).zip(names).map(|(column, name)| {
            let bounds = strip.part(column * 20, 0, column * 20 + 19, 100);
            let title = View::label(name, bounds.part(4, 60, 96, 95)).id("tile_title");
            View::new("FrameLayout", bounds)
                .id("tile")
                .key(name)
                .children([title])
                .on_click(move |model| play(model, name))
        });
        View::new("androidx.leanback.widget.HorizontalGridView", strip).id("row_content").children(tiles)
    });
    page(model, "Browse", rows)
}

fn play(model: &mut Model, name: &'static str) {
    model.open(Window::new(TV_APP, ".PlayerActivity", move |model| {
        let stop = View::button("Stop", model.bounds().part(40, 80, 60, 92), Model::close).id("stop");
        page(model, &format!("Playing {name}"), [stop])
    }));
}
