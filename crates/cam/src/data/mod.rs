//! The commands that show and change stored data.

mod change;
mod export;
mod forget;
mod list;
mod search;
mod stats;

use std::path::PathBuf;

use anyhow::Result;
use cam_api::{Action, AttachmentId, Target};
use cam_host::home::Home;
use clap::{Args, Subcommand, ValueEnum};

use crate::{api::Api, terminal::Output};

const CONV: &str = "The conversation's id, a unique prefix of it, or `last`";

#[derive(Subcommand)]
pub enum Command {
    /// List the conversations, or one conversation's attachments
    List {
        #[arg(value_name = "CONV", help = CONV)]
        conversation: Option<String>,
        #[command(flatten)]
        output: Output,
    },
    /// Keep attachments in every request while Auto-select is on
    Pin(Selection),
    /// Undo `pin`
    Unpin(Selection),
    /// Stop sending attachments that have outlasted their turn; the model can still fetch them
    Drop(Selection),
    /// Undo `uncheck`
    Check(Selection),
    /// Leave attachments out while Auto-select is off
    Uncheck(Selection),
    /// Turn Auto-select on or off
    Auto {
        #[arg(value_name = "CONV", help = CONV)]
        conversation: String,
        #[arg(ignore_case = true)]
        state: Switch,
        /// Set it for the conversation's side chats and subagents instead
        #[arg(long)]
        children: bool,
        #[command(flatten)]
        output: Output,
    },
    /// Show or replace an attachment's note
    Note {
        #[arg(value_name = "CONV", help = CONV)]
        conversation: String,
        id: AttachmentId,
        /// The new note; "" removes it
        text: Vec<String>,
        #[command(flatten)]
        output: Output,
    },
    /// Find attachments by their notes, names and the words around them
    Search(search::Arguments),
    /// Write attachments to files, exactly as the agent sent them
    Export {
        #[command(flatten)]
        selection: Selection,
        /// The folder, which is made if need be
        #[arg(short = 'o', long = "output", value_name = "DIR", default_value = ".")]
        dir: PathBuf,
    },
    /// Show the bytes and tokens saved, and cache hits
    Stats {
        #[arg(value_name = "CONV", help = CONV)]
        conversation: Option<String>,
        #[command(flatten)]
        output: Output,
    },
    /// Delete stored attachments, a conversation, or everything
    Forget(forget::Arguments),
    /// Show the limits learned from providers' refusals
    Limits {
        /// Forget them
        #[arg(long)]
        reset: bool,
        #[command(flatten)]
        output: Output,
    },
}

#[derive(Args)]
pub struct Selection {
    #[arg(value_name = "CONV", help = CONV)]
    conversation: String,
    /// Such as IMG-004, or just 4
    #[arg(value_name = "ID", value_delimiter = ',', required_unless_present_any = ["all", "turn"])]
    ids: Vec<AttachmentId>,
    /// Every attachment of the conversation
    #[arg(long, conflicts_with_all = ["ids", "turn"])]
    all: bool,
    /// Every attachment of one turn
    #[arg(long, value_name = "N", conflicts_with = "ids")]
    turn: Option<u32>,
    #[command(flatten)]
    output: Output,
}

impl Selection {
    fn target(&self) -> Target {
        match self.turn {
            Some(turn) => Target::Turn(turn),
            None if self.all => Target::All,
            None => Target::Ids(self.ids.clone()),
        }
    }
}

#[derive(ValueEnum, Clone, Copy, PartialEq, Eq)]
pub enum Switch {
    On,
    Off,
}

/// Runs one of these commands. None of them starts an engine.
pub fn run(command: Command, home: &Home) -> Result<()> {
    let api = &Api::open(home)?;
    match command {
        Command::List {
            conversation: None,
            output,
        } => list::conversations(api, output),
        Command::List {
            conversation: Some(named),
            output,
        } => list::attachments(api, &named, output),
        Command::Pin(selection) => change::select(api, Action::Pin, &selection),
        Command::Unpin(selection) => change::select(api, Action::Unpin, &selection),
        Command::Drop(selection) => change::select(api, Action::Drop, &selection),
        Command::Check(selection) => change::select(api, Action::Check, &selection),
        Command::Uncheck(selection) => change::select(api, Action::Uncheck, &selection),
        Command::Auto {
            conversation,
            state,
            children,
            output,
        } => change::auto(api, &conversation, state == Switch::On, children, output),
        Command::Note {
            conversation,
            id,
            text,
            output,
        } => change::note(api, &conversation, id, &text, output),
        Command::Search(arguments) => search::run(api, &arguments),
        Command::Export { selection, dir } => export::run(api, &selection, &dir),
        Command::Stats {
            conversation,
            output,
        } => stats::savings(api, conversation.as_deref(), output),
        Command::Forget(arguments) => forget::run(api, arguments),
        Command::Limits { reset, output } => stats::limits(api, reset, output),
    }
}
