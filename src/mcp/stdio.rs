//! MCP on standard input and output.

use std::sync::Arc;

use futures_util::TryFutureExt;
use rmcp::{
    RoleServer, ServiceExt,
    model::{ErrorData, RequestId},
    service::{RxJsonRpcMessage, ServerInitializeError, TxJsonRpcMessage},
    transport::{Transport, async_rw::AsyncRwTransport, io::stdio_pipes},
};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio_util::sync::CancellationToken;

use super::{Server, lines};
use crate::{
    Code, Error, Result,
    tools::{Caller, Toolbox},
};

/// Serves until our input or output is closed, and says whether a client was there.
pub(crate) async fn serve_stdio(toolbox: Arc<Toolbox>) -> Result<bool> {
    let (input, output) = stdio_pipes();
    let (refuse, too_long) = unbounded_channel();
    let inner = AsyncRwTransport::new_server(lines::bounded(input, refuse), output).with_max_line_length(usize::MAX);
    let transport = WhileHeard { inner, too_long, deaf: CancellationToken::new() };
    match Server::for_one(Caller::agent(toolbox, None)).serve(transport).await {
        Ok(service) => Ok(service.waiting().await.is_ok()),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(false),
        Err(error) => Err(Error::new(Code::ProtocolError, format!("the MCP handshake failed: {error}"))),
    }
}

/// Ends at the first failed write. rmcp only logs one, and would go on running calls whose answers nobody gets.
struct WhileHeard<T> {
    inner: T,
    /// The requests that were dropped unread, and are owed a refusal.
    too_long: UnboundedReceiver<RequestId>,
    deaf: CancellationToken,
}

impl<T: Transport<RoleServer>> Transport<RoleServer> for WhileHeard<T> {
    type Error = T::Error;

    fn send(&mut self, item: TxJsonRpcMessage<RoleServer>) -> impl Future<Output = Result<(), T::Error>> + 'static {
        let deaf = self.deaf.clone();
        self.inner.send(item).inspect_err(move |_| deaf.cancel())
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        loop {
            let id = tokio::select! {
                biased;
                Some(id) = self.too_long.recv() => id,
                message = self.deaf.run_until_cancelled(self.inner.receive()) => return message.flatten(),
            };
            let reason = super::too_large(lines::LONGEST_LINE);
            let refusal = TxJsonRpcMessage::<RoleServer>::error(ErrorData::invalid_request(reason, None), Some(id));
            // This call may be dropped at any await.
            tokio::spawn(self.send(refusal));
        }
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.inner.close().await
    }
}
