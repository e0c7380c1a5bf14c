//! The device that this program runs on, as in Termux. It serves adbd's shell and sync services itself.

mod files;
mod rights;
mod shell;
mod sync;

use std::sync::Arc;

use adb_proto::banner::{Banner, Features};
use futures_util::{StreamExt, future::BoxFuture};
use tokio_util::{io::ReaderStream, sync::CancellationToken};

use self::rights::Rights;
use super::{Channel, Route, Stream, stream::Reader};
use crate::{Code, Error, Output, Result};

const FEATURES: &str = "shell_v2,cmd,stat_v2,ls_v2,fixed_push_mkdir";
const PIPE: usize = 256 << 10;
/// Options of the shell service, for our own commands: with the shell user's rights, or with this app's.
const AS_SHELL: &str = ",as-shell";
const AS_APP: &str = ",as-app";

pub(crate) struct LocalRoute;

impl Route for LocalRoute {
    fn connect<'a>(&'a self, _: &'a (dyn Fn() + Sync)) -> BoxFuture<'a, Result<Arc<dyn Channel>>> {
        Box::pin(async {
            let names = "for p in name model device; do getprop ro.product.$p; done";
            let names = Rights::answer(rights::system_shell(names.as_bytes())).await;
            let mut names = names.lines().map(String::from);
            let [product, model, device] = std::array::from_fn(|_| names.next().unwrap_or_default());
            let banner = Banner { mode: "device".into(), product, model, device, features: Features::new(FEATURES) };
            Ok(Arc::new(Local { banner, rights: Arc::default(), closed: CancellationToken::new() }) as _)
        })
    }
}

struct Local {
    banner: Banner,
    rights: Arc<Rights>,
    closed: CancellationToken,
}

impl Local {
    async fn shell_for(&self, options: &[u8], text: &[u8]) -> tokio::process::Command {
        if options.ends_with(AS_APP.as_bytes()) {
            rights::system_shell(text)
        } else if options.ends_with(AS_SHELL.as_bytes()) {
            self.rights.as_shell_user(text).await
        } else {
            self.rights.for_callers_text(text).await
        }
    }
}

impl Channel for Local {
    fn open<'a>(&'a self, service: &'a [u8], _: usize) -> BoxFuture<'a, Result<Option<Stream>>> {
        Box::pin(async move {
            let Some(colon) = memchr::memchr(b':', service) else { return Ok(None) };
            let (name, text) = (&service[..colon], &service[colon + 1..]);
            let (ours, theirs) = tokio::io::duplex(PIPE);
            let serve: BoxFuture<'static, ()> = match name {
                b"sync" => Box::pin(sync::serve(theirs, self.rights.clone())),
                b"exec" => Box::pin(shell::start(self.shell_for(name, text).await, theirs, false)?),
                _ if name.starts_with(b"shell,v2,raw") => {
                    Box::pin(shell::start(self.shell_for(name, text).await, theirs, true)?)
                }
                _ => return Ok(None),
            };
            tokio::spawn(self.closed.clone().run_until_cancelled_owned(serve));
            let (reader, writer) = tokio::io::split(ours);
            let reader = Reader::new(ReaderStream::with_capacity(reader, PIPE).boxed());
            Ok(Some(Stream { reader, writer: Box::pin(writer) }))
        })
    }

    fn banner(&self) -> &Banner {
        &self.banner
    }

    /// Faster than any compression.
    fn rate(&self) -> Option<f64> {
        Some(1e9)
    }

    fn ended(&self) -> BoxFuture<'_, ()> {
        Box::pin(self.closed.cancelled())
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        Box::pin(async { self.closed.cancel() })
    }

    fn own_shell(&self, command: &[u8]) -> &'static str {
        if self.rights.stays_with_the_app(command) { AS_APP } else { AS_SHELL }
    }

    fn lack_of_rights(&self, program: &str, output: &Output) -> Option<Error> {
        (self.rights.are_only_an_apps() && rights::is_refusal(program, output)).then(|| {
            Error::new(Code::RootRequired, output.failure(program).message())
                .with_hint("an app lacks the shell's rights: grant root to Termux, or run adbwire on a computer")
        })
    }
}
