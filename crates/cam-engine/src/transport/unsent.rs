//! Takes the pictures that an agent's plugin hands over because the agent will never send them.
//! Such a request ends here.

use cam_core::{
    exchange::{Environment, PastHistory},
    formats::Format,
};
use cam_net::Body;
use http::{Request, Response, StatusCode};
use hyper::body::Incoming;
use serde_json::json;

use super::{coding::Encoding, request_body::RequestBody};
use crate::{
    Engine,
    files::RequestFiles,
    now,
    response::{refusal, reply},
};

/// Marks such a request, and has the id of its conversation. The body is in the Messages format.
pub const HEADER: &str = "x-cam-unsent";
/// The only agent that summarises what it has not sent.
const AGENT: &str = "opencode";

impl Engine {
    pub(super) async fn take_unsent(&self, request: Request<Incoming>) -> Response<Body> {
        match self.read_unsent(request).await {
            Ok(()) => reply(StatusCode::OK, json!({})),
            Err(error) => {
                tracing::warn!(%error, "pictures that the agent never sent could not be stored");
                refusal(StatusCode::INTERNAL_SERVER_ERROR, error.to_string())
            }
        }
    }

    async fn read_unsent(&self, request: Request<Incoming>) -> anyhow::Result<()> {
        let (head, mut incoming) = request.into_parts();
        let store = self.store.get()?;
        let RequestBody {
            skeleton,
            mut intake,
            ..
        } = RequestBody::read(&mut incoming, Encoding::Identity, &store).await?;
        let history = PastHistory {
            agent: AGENT,
            conversation: head.headers[HEADER].to_str()?.to_owned(),
            parent: None,
            project: String::new(),
            format: Format::Messages,
            body: skeleton,
        };
        let config = self.config();
        let now = now();
        history.keep_unsent(&mut Environment {
            database: &store.database,
            files: &mut RequestFiles {
                store: &store,
                recognition: &self.recognition,
                intake: &mut intake,
            },
            settings: config.for_requests(),
            now,
            cache_time: now,
        })?;
        self.announce_change();
        Ok(())
    }
}
