//! The commands that show and change stored data.

mod change;
mod export;
mod forget;
mod forgotten;
mod import;
mod library;
pub mod list;
mod log;
pub mod naming;
mod note;
mod pause;
mod search;
mod stats;
mod time;

use anyhow::Result;
use cam_api::{Action, LibraryAction};
use cam_host::home::Home;
use change::{Choosing, Consent};
use clap::{Args, Subcommand};
use naming::Selection;

use crate::{api::Api, terminal::Output};

const CONV: &str = "The conversation's id, a unique prefix of it, a word of its title, or `last`";

#[derive(Subcommand)]
pub enum Command {
    /// List the conversations, one conversation's attachments, or the library
    List {
        #[arg(value_name = "CONV", help = CONV)]
        conversation: Option<String>,
        /// List the project's library
        #[arg(long)]
        starred: bool,
        /// List what was forgotten, and the unchecks that have outlived their attachments
        #[arg(long, conflicts_with_all = ["starred", "dismiss"])]
        forgotten: bool,
        /// Remove the conversation's notices once they are shown
        #[arg(long, requires = "conversation", conflicts_with = "starred")]
        dismiss: bool,
        #[command(flatten)]
        output: Output,
    },
    /// Show what happened to each request
    Log(log::Arguments),
    /// Stop changing requests. Forgotten and unchecked attachments still stay out
    Pause(pause::Arguments),
    /// Undo `pause`
    Unpause(pause::Arguments),
    /// Keep attachments in every request while Auto-select is on
    Pin(Pinning),
    /// Undo `pin`, or stop sending a project pin in one conversation
    Unpin(Pinning),
    /// Add attachments to the project's library, where every conversation can find them
    Star(Selection),
    /// Undo `star`
    Unstar(Selection),
    /// Send attachments with the next prompt of another conversation
    Attach {
        #[command(flatten)]
        selection: Selection,
        /// The receiving conversation [default: the agent's own in its shell, otherwise the latest]
        #[arg(long, value_name = "CONV")]
        to: Option<String>,
    },
    /// Stop sending attachments from earlier turns now. The model can still fetch them
    Drop(Choosing),
    /// Undo `uncheck`
    Check(Choosing),
    /// Leave attachments out while Auto-select is off
    Uncheck(Choosing),
    /// Turn Auto-select on or off
    Auto {
        /// The conversation, then on or off
        #[arg(value_name = "[CONV] on|off", required = true, num_args = 1..=2)]
        words: Vec<String>,
        /// Set it for the conversation's side chats and subagents instead
        #[arg(long)]
        children: bool,
        #[command(flatten)]
        consent: Consent,
        #[command(flatten)]
        output: Output,
    },
    /// Show or replace an attachment's note
    Note(note::Arguments),
    /// Find attachments by their notes, names and the words around them
    Search(search::Arguments),
    /// Write attachments to files, exactly as the agent sent them
    Export(export::Arguments),
    /// Show the bytes and tokens saved, and cache hits
    Stats(stats::Arguments),
    /// Import attachments from the history files of Codex and Claude Code
    Import(import::Arguments),
    /// Delete stored attachments, a conversation, or everything
    Forget(forget::Arguments),
    /// Show the limits learned from rejected requests
    Limits {
        /// Clear the learned limits
        #[arg(long)]
        reset: bool,
        #[command(flatten)]
        output: Output,
    },
}

#[derive(Args)]
pub struct Pinning {
    #[command(flatten)]
    choosing: Choosing,
    /// Apply to every conversation of the project, including new ones
    #[arg(long)]
    project: bool,
}

/// Runs one of these commands. None of them starts an engine.
pub fn run(command: Command, home: &Home) -> Result<()> {
    let api = &Api::open(home)?;
    match command {
        Command::List {
            conversation,
            starred,
            forgotten,
            dismiss,
            output,
        } => match conversation.as_deref() {
            Some(named) if forgotten => forgotten::attachments(api, named, output),
            None if forgotten => forgotten::conversations(api, output),
            named if starred => library::list(api, named, output),
            Some(named) => list::attachments(api, named, dismiss, output),
            None => list::conversations(api, output),
        },
        Command::Log(arguments) => log::run(api, &arguments),
        Command::Pause(arguments) => pause::run(api, &arguments, true),
        Command::Unpause(arguments) => pause::run(api, &arguments, false),
        Command::Pin(pin) if pin.project => library::pin(api, LibraryAction::Pin, &pin.choosing),
        Command::Unpin(pin) if pin.project => {
            library::pin(api, LibraryAction::Unpin, &pin.choosing)
        }
        Command::Pin(pin) => change::select(api, Action::Pin, &pin.choosing),
        Command::Unpin(pin) => change::select(api, Action::Unpin, &pin.choosing),
        Command::Star(selection) => library::change(api, LibraryAction::Star, &selection),
        Command::Unstar(selection) => library::change(api, LibraryAction::Unstar, &selection),
        Command::Attach { selection, to } => library::attach(api, &selection, to.as_deref()),
        Command::Drop(choosing) => change::select(api, Action::Drop, &choosing),
        Command::Check(choosing) => change::check(api, &choosing),
        Command::Uncheck(choosing) => change::select(api, Action::Uncheck, &choosing),
        Command::Auto {
            words,
            children,
            consent,
            output,
        } => change::auto(api, &words, children, consent, output),
        Command::Note(arguments) => note::run(api, arguments),
        Command::Search(arguments) => search::run(api, &arguments),
        Command::Export(arguments) => export::run(api, &arguments),
        Command::Stats(arguments) => stats::savings(api, &arguments),
        Command::Import(arguments) => import::run(api, &arguments),
        Command::Forget(arguments) => forget::run(api, arguments),
        Command::Limits { reset, output } => stats::limits(api, reset, output),
    }
}
