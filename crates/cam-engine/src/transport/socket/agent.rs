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
    /// Whether [`Self::next`] has returned a part of a message, and not yet its end.
    is_within_message: bool,
}

impl AgentSocket {
    pub fn new(Peer { reader, writer }: Peer) -> Self {
        Self {
            reader,
            writer,
            early: None,
            is_within_message: false,
        }
    }

    /// Returns the agent's next event. It is safe to cancel.
    pub async fn next(&mut self) -> io::Result<Event> {
        let event = match self.early.take() {
            Some(event) => event,
            None => self.reader.next().await?,
        };
        match &event {
            Event::Data { last, .. } => self.is_within_message = !last,
            Event::Close(_) => self.is_within_message = false,
            Event::Ping(_) | Event::Pong(_) => {}
        }
        Ok(event)
    }

    /// Discards the rest of the message that the agent is sending, if it is sending one.
    pub async fn skip_message(&mut self) -> io::Result<()> {
        while self.is_within_message {
            self.next().await?;
        }
        Ok(())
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
