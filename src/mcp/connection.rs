//! A server for one client whose messages some transport carries.

use futures_util::{StreamExt, stream};
use rmcp::{
    ServiceExt,
    model::{ClientJsonRpcMessage, ServerJsonRpcMessage},
};
use tokio::sync::mpsc::{Receiver, Sender, channel};
use tokio_util::sync::PollSender;

use super::Server;
use crate::tools::Caller;

const QUEUE: usize = 64;

/// Dropping it ends the client's calls and jobs.
pub(crate) struct Connection {
    pub inbox: Sender<ClientJsonRpcMessage>,
    pub outbox: Receiver<ServerJsonRpcMessage>,
}

impl Connection {
    /// A new client, with the same credential as `caller`.
    pub fn open(caller: &Caller) -> Self {
        let ((inbox, mut incoming), (outgoing, outbox)) = (channel(QUEUE), channel(QUEUE));
        let server = Server::for_one(caller.sibling());
        tokio::spawn(async move {
            let transport =
                (PollSender::new(outgoing.clone()), stream::poll_fn(move |cx| incoming.poll_recv(cx)).boxed());
            if let Ok(service) = server.serve(transport).await {
                outgoing.closed().await;
                drop(service.cancel().await);
            }
        });
        Self { inbox, outbox }
    }
}
