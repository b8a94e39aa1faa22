//! Why a request failed. Invariant: a message names hosts and files, never a path, a query or a password.

use std::{error::Error as StdError, fmt, io, iter};

use cam_strings::{Phrase, phrase};

/// The kind of an [`Error`], which decides what advice the user gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// A setting, a variable, a PAC script or the system's proxy settings cannot be used.
    Settings,
    /// The upstream's name did not resolve, or it did not accept a connection.
    Unreachable,
    /// The proxy cannot be reached, or would not connect us.
    Proxy,
    /// The proxy wants credentials, or other ones.
    ProxyCredentials,
    /// The certificate is not trusted.
    Certificate,
    /// The TLS handshake failed for another reason.
    Tls,
    /// The connection broke after the request may have been sent.
    Interrupted,
}

/// A request that got no response. It displays as what happened and, where a setting could help, what to do next.
#[derive(Clone, Debug)]
pub struct Error {
    cause: Cause,
    message: Phrase,
}

impl Error {
    /// Returns the kind of failure.
    pub fn cause(&self) -> Cause {
        self.cause
    }

    /// Returns whether the upstream has certainly seen nothing of the request, so that sending it again is safe.
    pub fn never_arrived(&self) -> bool {
        self.cause != Cause::Interrupted
    }

    /// Creates an error whose message says what happened. The advice is added when it is displayed.
    pub(crate) fn new(cause: Cause, message: Phrase) -> Self {
        Self { cause, message }
    }

    /// Adds the innermost error's words to `context`: the layers between say only that something failed.
    pub(crate) fn because(
        cause: Cause,
        context: Phrase,
        source: &(dyn StdError + 'static),
    ) -> Self {
        let root = chain(source).last().unwrap_or(source);
        let root = match root.downcast_ref::<Self>() {
            Some(own) => own.message.clone(),
            None => Phrase::of_error(root),
        };
        let root = match root {
            // The advice brings its own full stop.
            Phrase::Verbatim(words) => words.trim_end_matches('.').into(),
            own => own,
        };
        Self::new(cause, phrase!("because", what = context, cause = root))
    }

    /// Says what happened and, where a setting could help, what to do next.
    pub fn phrase(&self) -> Phrase {
        let advice = match self.cause {
            Cause::Settings => "net-advice-settings",
            Cause::Unreachable => "net-advice-unreachable",
            Cause::Proxy => "net-advice-proxy",
            Cause::ProxyCredentials => "net-advice-credentials",
            Cause::Certificate => "net-advice-certificate",
            Cause::Tls | Cause::Interrupted => return self.message.clone(),
        };
        let what = self.message.clone();
        phrase!("advised", what = what, advice = phrase!(advice))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.phrase().fmt(f)
    }
}

impl StdError for Error {}

/// Iterates over an error and all that lie under it.
pub(crate) fn chain<'a>(
    error: &'a (dyn StdError + 'static),
) -> impl Iterator<Item = &'a (dyn StdError + 'static)> {
    iter::successors(Some(error), |&error| {
        match error.downcast_ref::<io::Error>() {
            // `io::Error::source` skips the error that it wraps.
            Some(io) => io.get_ref().map(|inner| inner as _),
            None => error.source(),
        }
    })
}
