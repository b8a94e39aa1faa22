//! What only the panel asks. Most of it is for MCP hosts, which give it less than a browser does.

use serde::{Deserialize, Serialize};

use crate::{AttachmentId, Picture};

/// A request that only the panel makes.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum PanelRequest {
    /// Asks for a text that differs after any change, for hosts that cannot carry live events.
    Revision,
    /// Asks for the [`Binding`] of the thread that the host opened the panel on.
    Binding,
    /// Makes the panel of that thread show a conversation.
    Bind {
        /// The conversation.
        conversation: String,
    },
    /// Asks for the [`Download`] of an attachment.
    Download {
        /// The conversation.
        conversation: String,
        /// The attachment.
        id: AttachmentId,
    },
    /// Asks for a base URL that forwards to a provider's, as `cam route` prints it.
    Route {
        /// The provider's base URL.
        url: String,
    },
    /// Lists the set-up's findings that the user has dismissed since the engine started.
    DismissedFindings,
    /// Adds a finding to that list.
    DismissFinding {
        /// The finding's message.
        message: String,
    },
    /// Saves a copy in the downloads folder, for hosts that allow no download. The answer is its path.
    Save {
        /// The conversation.
        conversation: String,
        /// The attachment.
        id: AttachmentId,
    },
}

/// The thread of a panel. Codex gives a blank chat a provisional thread, and may replace it with
/// the first message.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Binding {
    /// The thread that the host opened the panel on.
    pub thread: Option<String>,
    /// The conversation that took its place.
    pub conversation: Option<String>,
}

/// An original, with the name to save it under.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Download {
    /// A name that is safe on every file system.
    pub file_name: String,
    /// The file.
    pub original: Picture,
}
