//! The trait that each supported agent implements.

use std::path::PathBuf;

use anyhow::Result;
use cam_api::Finding;
use cam_host::{
    home::Home,
    route::{Route, Upstream},
};

use crate::{Edits, Launch, Link, Suspension};

/// A coding agent that `cam` can connect to the engine, for one run or permanently.
pub trait Agent: Sync {
    /// Returns the agent's command, which is also its name in `cam run NAME`.
    fn name(&self) -> &'static str;

    /// Returns the name that is shown to the user.
    fn title(&self) -> &'static str;

    /// Changes `launch` so that one process goes through the engine, and changes none of the
    /// agent's files. After an error, which should say why in one line, the agent runs as it would
    /// without `cam`.
    fn launch(&self, link: &Link, launch: &mut Launch) -> Result<()>;

    /// Returns the arguments that resume a conversation. Without its id, they resume the latest or
    /// let the user choose.
    fn resume_args(&self, conversation: Option<&str>) -> String;

    /// Returns whether `cam install` can ever connect the agent.
    fn is_installable(&self) -> bool {
        true
    }

    /// Plans the edits that connect the agent permanently. They must make it run
    /// [`Link::mcp_args`], because that is what starts the engine. Installing twice gives the same
    /// files as installing once.
    fn install(&self, link: &Link, edits: &mut Edits) -> Result<()>;

    /// Plans the edits that undo [`Self::install`]. It needs neither the engine nor the data
    /// folder, and changes nothing where there is nothing of ours.
    fn uninstall(&self, edits: &mut Edits) -> Result<()>;

    /// Reads from the agent's files how it is connected. Returns `None` unless it is installed.
    fn connection(&self) -> Result<Option<Connection>>;

    /// Returns whether the agent is on this machine.
    fn is_present(&self) -> bool {
        which::which(self.name()).is_ok()
    }

    /// Plans the edits for the agent's switch in the panel.
    fn set_connected(&self, link: &Link, on: bool, edits: &mut Edits) -> Result<()> {
        if on {
            self.install(link, edits)
        } else {
            self.uninstall(edits)
        }
    }

    /// Plans the edits for the panel's "Remove…". Where it can, it also removes a plugin that the
    /// user added from a marketplace, which [`Self::uninstall`] leaves.
    fn remove(&self, edits: &mut Edits) -> Result<()> {
        self.uninstall(edits)
    }

    /// Starts the agent's standby, if it has one. This is called once the agent is connected, and
    /// whenever it starts `cam mcp`.
    fn start_standby(&self, _link: &Link) -> Result<()> {
        Ok(())
    }

    /// Starts the agent's standby again if it was killed. This is called every second while the
    /// engine runs.
    fn revive_standby(&self, _home: &Home) -> Result<()> {
        Ok(())
    }

    /// Returns whether the agent should have a standby and has none, so that nothing would hold its
    /// port after the engine.
    fn lacks_standby(&self, _home: &Home) -> bool {
        false
    }

    /// Returns the routes that `cam install` has written in the agent's files. Most agents have
    /// none, because they ask for a route as they run.
    fn installed_routes(&self) -> Vec<Route> {
        Vec::new()
    }

    /// Plans to replace [`Self::installed_routes`], or those that were paused, by routes of `link`.
    fn reroute(&self, _link: &Link, _edits: &mut Edits) -> Result<()> {
        Ok(())
    }

    /// Plans the edits that take the routes out of the agent's files, so that it connects directly.
    /// The caller has made sure that nothing hidden can leak.
    fn suspend(
        &self,
        _home: &Home,
        _cause: &anyhow::Error,
        edits: &mut Edits,
    ) -> Result<Suspension> {
        self.uninstall(edits)?;
        Ok(Suspension::Disconnected)
    }

    /// Returns the data folder that the agent's files name, if it can be installed without a route.
    fn installed_data_dir(&self) -> Option<PathBuf> {
        None
    }

    /// Fails if the agent is installed, but could use a provider that has no route. This is called
    /// in the agent's own `cam mcp`, while it has hidden images.
    fn ensure_no_bypass(&self) -> Result<()> {
        Ok(())
    }

    /// Plans the edits that keep what is hidden from the providers that have no route.
    fn secure_spare_providers(&self, _home: &Home, _edits: &mut Edits) -> Result<()> {
        Ok(())
    }

    /// Returns whether an open conversation follows changes to the providers in the agent's
    /// settings.
    fn reloads_providers(&self) -> bool {
        false
    }

    /// Returns whether the agent is [`Suspension::Paused`].
    fn is_paused(&self) -> bool {
        false
    }

    /// Returns whether the agent may still be using a route that [`Self::suspend`] has taken out of
    /// its files.
    fn may_hold_old_route(&self) -> bool {
        false
    }

    /// Plans fixes for whatever would later leave the agent pointed at a dead port. This is called
    /// every second while the engine runs.
    fn repair(&self, _edits: &mut Edits) -> Result<()> {
        Ok(())
    }

    /// Returns what to tell the user if a background process of the agent's is running, which
    /// keeps the engine in use after every window is closed.
    fn background_process_advice(&self) -> Option<String> {
        None
    }

    /// Returns the variables that the agent's own settings define. Those about proxies and
    /// certificates go to an engine that is started for it.
    fn environment(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    /// Returns where the agent's requests go. The list is empty if that can be anywhere.
    fn upstreams(&self) -> Vec<Upstream> {
        let Ok(Some(connection)) = self.connection() else {
            return Vec::new();
        };
        connection
            .routes
            .into_iter()
            .map(|route| route.upstream)
            .collect()
    }

    /// Returns the faults in the set-up that are particular to this agent. It must not use the
    /// network.
    fn findings(&self, _home: &Home) -> Vec<Finding> {
        Vec::new()
    }
}

/// The error that says why only `cam run` can connect an agent. It does not fail a `cam install`
/// that did not name the agent.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct RunOnly(pub(crate) String);

/// How an installed agent is connected, according to its files.
#[derive(Default)]
pub struct Connection {
    /// The routes that are written in the agent's files.
    pub routes: Vec<Route>,
    /// The `cam` that the agent starts, if its files name one.
    pub program: Option<PathBuf>,
    /// The files that show whether its traffic bypasses `cam`, if the agent has such files.
    pub evidence: Option<Evidence>,
}

/// The files whose times tell whether an agent has worked since it was connected. Their content is
/// never read.
pub struct Evidence {
    /// A file that is written when the agent is connected.
    pub written_on_connect: PathBuf,
    /// The folder in which the agent keeps its transcripts.
    pub transcripts: PathBuf,
}
