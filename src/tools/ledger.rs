//! Entering a tool's work in the ledger.

use super::prelude::*;
use crate::store::Operation;

/// An entry for an operation on the call's device that begins now.
pub(super) async fn begin(call: &Call, operation: &str) -> Result<Operation> {
    Ok(Operation::new(operation, &call.device().await?.serial_for_records(&call.store()).await?))
}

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
