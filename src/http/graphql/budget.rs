//! What a query may ask for. It is counted before validation, whose cost grows with the expanded query.

use async_graphql::parser::{
    parse_query,
    types::{ExecutableDocument, Selection, SelectionSet},
};

const MOST_DEPTH: usize = 10;
const MOST_SELECTIONS: usize = 256;
const MOST_FIELDS: usize = 100;
const MOST_ALIASES: usize = 16;
/// The parser recurses for each of these.
const MOST_BRACKETS: usize = 1000;

#[derive(Default)]
struct Tally {
    selections: usize,
    fields: usize,
    aliases: usize,
}

pub(super) fn check(query: &str) -> Result<(), String> {
    within(query.matches(['{', '[']).count(), MOST_BRACKETS, "brackets")?;
    let document = parse_query(query).map_err(|error| error.to_string())?;
    let mut tally = Tally::default();
    for (_, operation) in document.operations.iter() {
        tally.add(&document, &operation.node.selection_set.node, 1)?;
    }
    // Fragments that nothing uses are validated too.
    let mut fragments = document.fragments.values();
    within(fragments.len(), MOST_SELECTIONS, "fragments")?;
    fragments.try_for_each(|fragment| Tally::default().add(&document, &fragment.node.selection_set.node, 1))
}

impl Tally {
    /// Fragments count each time that they are spread, which also ends a cycle.
    fn add(&mut self, document: &ExecutableDocument, selections: &SelectionSet, depth: usize) -> Result<(), String> {
        for selection in &selections.items {
            self.selections += 1;
            within(self.selections, MOST_SELECTIONS, "selections once its fragments are expanded")?;
            within(depth, MOST_DEPTH, "levels")?;
            match &selection.node {
                Selection::Field(field) => {
                    self.fields += 1;
                    self.aliases += usize::from(field.node.alias.is_some());
                    within(self.fields, MOST_FIELDS, "fields")?;
                    within(self.aliases, MOST_ALIASES, "aliases")?;
                    self.add(document, &field.node.selection_set.node, depth + 1)?;
                }
                Selection::InlineFragment(fragment) => self.add(document, &fragment.node.selection_set.node, depth)?,
                Selection::FragmentSpread(spread) => {
                    if let Some(fragment) = document.fragments.get(&spread.node.fragment_name.node) {
                        self.add(document, &fragment.node.selection_set.node, depth)?;
                    }
                }
            }
        }
        Ok(())
    }
}

pub(super) fn within(count: usize, most: usize, what: &str) -> Result<(), String> {
    if count <= most { Ok(()) } else { Err(format!("a query has at most {most} {what}")) }
}
