//! What the user does with a project's library.

use cam_api::AttachmentId;
use cam_core::{
    library::Receiver,
    state::{Conversation, StoredAttachment},
    storage::{AttachmentRows, Database, Result},
};

use crate::{
    agent::Agent,
    chat::{Chat, id},
};

impl Chat {
    /// Makes the agent state a folder as its project.
    pub fn working_in(mut self, folder: &str) -> Self {
        self.session.instructions = match self.session.agent {
            Agent::ClaudeCode => format!("Environment\n - Primary working directory: {folder}\n"),
            Agent::GeminiCli => format!("You are working in the directory: {folder}\n"),
            Agent::Pi => format!("<cwd>\n{folder}\n</cwd>"),
            _ => format!("<cwd>{folder}</cwd>"),
        };
        self
    }

    /// Returns an attachment as it is stored.
    pub fn stored(&self, id_text: &str) -> StoredAttachment {
        let family = self.conversation().family;
        self.read(|rows| rows.attachment(family, id(id_text).number))
            .unwrap()
    }

    /// Stars an attachment, and may pin it for the project.
    pub fn star(&self, id_text: &str, is_pinned: bool) {
        let conversation = self.conversation();
        let attachment = self.stored(id_text);
        let database = &self.machine.database.sqlite;
        let starred = database.write(|rows| {
            rows.star(&conversation, &attachment)?;
            rows.set_project_pin(&conversation, attachment.digest, is_pinned)
        });
        starred.unwrap();
    }

    /// Takes an attachment out of the library.
    pub fn unstar(&self, id_text: &str) {
        let digest = self.stored(id_text).digest;
        let database = &self.machine.database.sqlite;
        database
            .unstar(self.conversation().family, &[digest])
            .unwrap();
    }

    /// Carries attachments into the conversation.
    pub fn receive<T>(&self, work: impl FnOnce(Receiver<'_>) -> Result<T>) -> T {
        let conversation: Conversation = self.conversation();
        let database = &self.machine.database.sqlite;
        let received = database.write(|rows| {
            work(Receiver {
                rows,
                fingerprints: database.fingerprint_key(),
                conversation: &conversation,
            })
        });
        received.unwrap()
    }

    /// Attaches another conversation's attachment to the next prompt, and returns its ID here.
    pub fn attach(&self, attachment: &StoredAttachment) -> AttachmentId {
        self.receive(|receiver| receiver.attach(attachment))
            .unwrap()
    }
}
