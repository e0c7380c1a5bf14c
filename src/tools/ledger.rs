//! Entering a tool's work in the ledger.

use super::prelude::*;
use crate::store::Operation;

/// Records how an operation ended. A ledger that cannot be written adds a warning, and hides no result.
pub(super) async fn recorded(call: &Call, operation: Operation, result: Result<Reply>) -> Result<Reply> {
    let failure = call.store().ledger().append(operation.ended(&result)).await.err();
    let mut reply = result?;
    reply.text += &warning(failure);
    Ok(reply)
}

pub(super) fn warning(failure: Option<Error>) -> String {
    failure.map(|error| format!("\nWarning: the ledger is incomplete: {}", error.message())).unwrap_or_default()
}
