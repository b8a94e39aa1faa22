//! Reaches a host for the user's sake, apart from the agents' requests.

use std::time::Duration;

use cam_core::{Phrase, phrase};
use cam_net::Client;
use http::{Request, Uri};
use tokio::{runtime, time::timeout};

use crate::{Engine, cause_of};

/// It is longer than a client waits for a connection, whose own account of a failure says more.
const PATIENCE: Duration = Duration::from_secs(45);

impl Engine {
    /// Returns a client that shares no connections with the agents' requests, so that its runtime
    /// may end before theirs.
    pub(crate) fn separate_client(&self, target: &Uri) -> Client {
        let environment = self.networks.lock().environment(target);
        Client::with_environment(self.config().network.clone(), environment)
    }

    /// Sends a request without credentials by the way that an agent's would take. Any answer will
    /// do. It must be called on a thread that has no runtime.
    pub fn reach(&self, target: &Uri) -> Result<(), Phrase> {
        let client = self.separate_client(target);
        let mut request = Request::new(cam_net::full(""));
        *request.uri_mut() = target.clone();
        let runtime = runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| cause_of(&error))?;
        match runtime.block_on(async { timeout(PATIENCE, client.send(request)).await }) {
            Ok(Ok(_)) => Ok(()),
            Ok(Err(error)) => Err(error.phrase()),
            Err(_) => {
                let host = target.host().unwrap_or_default();
                let seconds = PATIENCE.as_secs().to_string();
                Err(phrase!("net-silent", host = host, seconds = seconds))
            }
        }
    }
}
