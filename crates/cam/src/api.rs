//! Calls the API of the running engine, or without one opens the store in this process. It never
//! starts an engine.

use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use cam_api::{
    Action, AttachmentId, Conversation, Detail, Failure, Forgotten, Found, Holders, ImportProgress,
    ImportSource, LearnedLimit, Overview, Picture, Request, Target,
};
use cam_engine::Engine;
use cam_host::{client::EngineClient, config::Config, home::Home, port::PortTaken, text::t};
use serde::de::DeserializeOwned;

use crate::terminal::{plain, warn};

/// The way to the stored data, with one method for each operation. They take a conversation's id.
/// [`crate::data::naming`] finds that from what the user typed.
pub enum Api {
    Running(EngineClient),
    InProcess(Arc<Engine>),
}

impl Api {
    /// Connects to the running engine, or else opens the store in this process.
    pub fn open(home: &Home) -> Result<Self> {
        match EngineClient::running(home) {
            Ok(Some(engine)) => return Ok(Self::Running(engine)),
            Err(error) if !error.is::<PortTaken>() => return Err(error),
            _ => {}
        }
        // A mistake in the settings must not stand between people and their data.
        let config = Config::load(home.dir())
            .inspect_err(|error| warn(&error.to_string()))
            .unwrap_or_default();
        Ok(Self::InProcess(Engine::open(home.dir(), config)))
    }

    /// Lists every conversation, latest first.
    pub fn conversations(&self) -> Result<Vec<Conversation>> {
        self.call(Request::Conversations)
    }

    /// Returns all that is known of a conversation.
    pub fn detail(&self, conversation: &str) -> Result<Detail> {
        self.call(Request::Detail {
            conversation: conversation.to_owned(),
        })
    }

    /// Lists the conversations that were forgotten as a whole, latest first.
    pub fn forgotten_conversations(&self) -> Result<Vec<Conversation>> {
        Ok(self.forgotten(None)?.conversations)
    }

    /// Returns what was forgotten, with the attachments of one conversation if one is named.
    pub fn forgotten(&self, named: Option<&str>) -> Result<Forgotten> {
        self.call(Request::Forgotten {
            conversation: named.map(str::to_owned),
        })
    }

    /// Pins, unpins, checks or unchecks attachments, and returns the IDs that `target` came to.
    pub fn select(
        &self,
        conversation: &str,
        action: Action,
        target: Target,
    ) -> Result<Vec<AttachmentId>> {
        self.call(Request::Select {
            conversation: conversation.to_owned(),
            action,
            target,
        })
    }

    /// Turns Auto-select on or off.
    pub fn set_auto(&self, conversation: &str, on: bool) -> Result<()> {
        self.call(Request::Auto {
            conversation: conversation.to_owned(),
            on,
        })
    }

    /// Turns Auto-select on or off for the conversation's side chats and subagents.
    pub fn set_auto_for_children(&self, conversation: &str, on: bool) -> Result<()> {
        self.call(Request::AutoChildren {
            conversation: conversation.to_owned(),
            on,
        })
    }

    /// Finds attachments, best first, in one conversation's family or everywhere.
    pub fn search(
        &self,
        query: String,
        conversation: Option<String>,
        offset: u32,
        limit: u32,
    ) -> Result<Found> {
        self.call(Request::Search {
            query,
            conversation,
            limit,
            offset: Some(offset),
        })
    }

    /// Returns an attachment exactly as the agent sent it.
    pub fn original(&self, conversation: &str, id: AttachmentId) -> Result<Picture> {
        self.call(Request::Original {
            conversation: conversation.to_owned(),
            id,
        })
    }

    /// Returns the state of the store as a whole.
    pub fn overview(&self) -> Result<Overview> {
        self.call(Request::Overview)
    }

    /// Deletes these attachments, or without any the whole conversation. Returns how many
    /// attachments were deleted.
    pub fn forget(&self, conversation: &str, ids: Vec<AttachmentId>) -> Result<u32> {
        self.call(Request::Forget {
            conversation: conversation.to_owned(),
            ids,
        })
    }

    /// Deletes these attachments' files from all conversations, and returns how many attachments
    /// that was.
    pub fn forget_everywhere(&self, conversation: &str, ids: Vec<AttachmentId>) -> Result<u32> {
        self.call(Request::ForgetEverywhere {
            conversation: conversation.to_owned(),
            ids,
        })
    }

    /// Returns the other conversations that [`Self::forget`] or [`Self::forget_everywhere`] would concern.
    pub fn holders(
        &self,
        conversation: &str,
        ids: Vec<AttachmentId>,
        everywhere: bool,
    ) -> Result<Holders> {
        self.call(Request::Holders {
            conversation: conversation.to_owned(),
            ids,
            everywhere: Some(everywhere),
        })
    }

    /// Lets forgotten pictures come back, and returns how many. It takes what the user typed.
    pub fn undo_forget(&self, named: Option<&str>, ids: Vec<AttachmentId>) -> Result<u32> {
        self.call(Request::UndoForget {
            conversation: named.map(str::to_owned),
            ids,
        })
    }

    /// Deletes every conversation, and returns how many attachments were deleted.
    pub fn forget_all(&self) -> Result<u32> {
        self.call(Request::ForgetAll)
    }

    /// Starts an import, which goes on in the background.
    pub fn start_import(
        &self,
        sources: Vec<ImportSource>,
        dry_run: bool,
    ) -> Result<ImportProgress> {
        self.call(Request::Import { sources, dry_run })
    }

    /// Returns how far the import has come.
    pub fn import_progress(&self) -> Result<ImportProgress> {
        self.call(Request::ImportProgress)
    }

    /// Has the import stop soon, and returns how far it has come.
    pub fn stop_import(&self) -> Result<ImportProgress> {
        self.call(Request::StopImport)
    }

    /// Lists the limits that were learned from providers' refusals.
    pub fn limits(&self) -> Result<Vec<LearnedLimit>> {
        self.call(Request::Limits)
    }

    /// Forgets every learned limit.
    pub fn reset_limits(&self) -> Result<()> {
        self.call(Request::ResetLimits)
    }

    /// Makes any request, and reads the answer as a `T`.
    pub fn call<T: DeserializeOwned>(&self, request: Request) -> Result<T> {
        match self {
            Self::InProcess(engine) => {
                let answer = engine.call(request).map_err(error_of)?;
                Ok(serde_json::from_value(serde_json::to_value(answer)?)?)
            }
            Self::Running(engine) => {
                let (status, body) = engine.post_api(&request)?;
                if status.is_success() {
                    return Ok(serde_json::from_slice(&body)?);
                }
                match serde_json::from_slice(&body) {
                    Ok(failure) => Err(error_of(failure)),
                    Err(_) => bail!(t!("engine-gone")),
                }
            }
        }
    }
}

fn error_of(failure: Failure) -> anyhow::Error {
    anyhow!(plain(&failure.message))
}
