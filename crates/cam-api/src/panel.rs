//! What the panel asks only inside an MCP host, which gives it less than a browser does.

use serde::{Deserialize, Serialize};

use crate::AttachmentId;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum PanelRequest {
    /// `String`, which differs after any change. For hosts that cannot carry live events.
    Revision,
    /// `Binding`, of the thread that the host opened the panel on.
    Binding,
    /// `null`. Makes the panel of that thread show `conversation`.
    Bind { conversation: String },
    /// `String`: the path of a copy in the user's downloads folder. For hosts that allow no download.
    Save {
        conversation: String,
        id: AttachmentId,
    },
}

/// Codex gives a blank chat a provisional thread, and may replace it with the first message.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Binding {
    pub thread: Option<String>,
    /// What took its place.
    pub conversation: Option<String>,
}
