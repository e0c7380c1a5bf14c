//! Touch, type and press keys.

mod batch;
mod element;
mod gesture;
mod step;
mod text;

use crate::tools::Entry;

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<element::TapElement>(),
        Entry::of::<text::InputText>(),
        Entry::of::<gesture::Input>(),
        Entry::of::<batch::BatchActions>(),
        Entry::of::<element::ScrollUntil>(),
        Entry::of::<element::FocusElement>(),
        Entry::of::<gesture::LongPress>(),
        Entry::of::<gesture::DoubleTap>(),
        Entry::of::<gesture::Drag>(),
        Entry::of::<gesture::Fling>(),
        Entry::of::<gesture::TwoFingers>(),
        Entry::of::<text::Clipboard>(),
    ]
}
