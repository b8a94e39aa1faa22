//! The agent's end of a socket, which is watched even while the upstream keeps us waiting.

use std::{io, pin::pin};

use cam_net::ws::{Event, Reader, Writer};
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use tokio::io::{ReadHalf, WriteHalf};

use super::Peer;

pub struct AgentSocket {
    reader: Reader<ReadHalf<TokioIo<Upgraded>>>,
    pub writer: Writer<WriteHalf<TokioIo<Upgraded>>>,
    /// The event that came during a wait.
    early: Option<Event>,
}

impl AgentSocket {
    pub fn new(Peer { reader, writer }: Peer) -> Self {
        Self {
            reader,
            writer,
            early: None,
        }
    }

    /// Returns the agent's next event. It is safe to cancel.
    pub async fn next(&mut self) -> io::Result<Event> {
        match self.early.take() {
            Some(event) => Ok(event),
            None => self.reader.next().await,
        }
    }

    /// Waits for `work`, and fails if the agent leaves first.
    pub async fn waits_for<T>(&mut self, work: impl Future<Output = T>) -> io::Result<T> {
        let mut work = pin!(work);
        loop {
            tokio::select! {
                biased;
                done = &mut work => return Ok(done),
                event = self.reader.next(), if self.early.is_none() => match event? {
                    Event::Close(_) => return Err(io::ErrorKind::ConnectionAborted.into()),
                    event => self.early = Some(event),
                },
            }
        }
    }
}
