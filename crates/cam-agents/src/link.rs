//! What an agent is given in order to reach the engine: routes, and a way to the MCP server.

use std::{cell::RefCell, collections::BTreeMap};

use anyhow::{Context, Result, ensure};
use cam_host::{
    client::EngineClient,
    home::Home,
    program,
    route::{Audience, DEAD_END_PORT, Route, Upstream},
    secrets::{Secrets, Token},
    text::t,
};

/// Where the original TypeScript tool listens.
const ORIGINAL_TOOL_PORTS: [u16; 2] = [17891, 17892];

/// The way to one engine, from which an agent's module takes what it writes into the agent's
/// settings or command line.
pub struct Link {
    /// The path of this program.
    pub program: String,
    /// A random name for one `cam run`, for agents that send no conversation id. It is no secret.
    pub run_key: String,
    /// The engine's data folder.
    pub home: Home,
    port: u16,
    secrets: Secrets,
    routes: RefCell<Vec<Route>>,
}

impl Link {
    /// Makes a link to the engine on `port`, which need not be running.
    pub fn new(home: &Home, secrets: Secrets, port: u16) -> Result<Self> {
        let program = program::path()?
            .into_os_string()
            .into_string()
            .ok()
            .with_context(|| t!("program-unknown"))?;
        let run_key = Token::random().to_string();
        Ok(Self {
            program,
            run_key,
            home: home.clone(),
            port,
            secrets,
            routes: RefCell::default(),
        })
    }

    /// Makes a link to a running engine.
    pub fn to(home: &Home, engine: &EngineClient) -> Result<Self> {
        Self::new(home, engine.secrets().clone(), engine.port())
    }

    /// Makes a link whose routes lead nowhere.
    pub fn dead_end(home: &Home) -> Result<Self> {
        Self::on_port(home, DEAD_END_PORT)
    }

    /// Makes a link to `port` without writing to the data folder. An engine adopts its routes even
    /// if the folder has no secret.
    pub fn on_port(home: &Home, port: u16) -> Result<Self> {
        let secrets = home.saved_secrets().unwrap_or_else(Secrets::random);
        Self::new(home, secrets, port)
    }

    /// Returns whether this link's routes lead nowhere.
    pub fn is_dead_end(&self) -> bool {
        self.port == DEAD_END_PORT
    }

    /// Returns the base URL to use in place of `url`, which may be a route already. It must stay
    /// off command lines.
    pub fn route(&self, url: &str) -> Result<String> {
        self.route_to(Upstream::parse(url)?, Audience::AnyoneWithUrl)
    }

    /// Returns a base URL that forwards to `upstream`, and that only `audience` can use.
    pub fn route_to(&self, upstream: Upstream, audience: Audience) -> Result<String> {
        let port = upstream.local_port();
        ensure!(port != Some(self.port), t!("route-loop"));
        ensure!(
            !port.is_some_and(|port| ORIGINAL_TOOL_PORTS.contains(&port)),
            t!("original-tool-active")
        );
        let route = Route::new(&self.secrets, self.port, upstream, audience);
        self.routes.borrow_mut().push(route.clone());
        Ok(route.to_string())
    }

    /// Returns every route that this link has made.
    pub fn routes(&self) -> Vec<Route> {
        self.routes.borrow().clone()
    }

    /// Returns the address of the engine's own MCP server, which wants [`Self::mcp_token`].
    pub fn mcp_url(&self) -> String {
        format!("http://127.0.0.1:{}/mcp", self.port)
    }

    /// Returns the token for the MCP server's `Authorization: Bearer` header.
    pub fn mcp_token(&self) -> String {
        self.secrets.mcp().to_string()
    }

    /// Returns the arguments that make [`Self::program`] an installed agent's MCP server.
    pub fn mcp_args(&self, agent: &str) -> [String; 3] {
        ["mcp", "--agent", agent].map(str::to_owned)
    }

    /// Returns the variables that [`Self::program`] needs in order to find this engine. An agent
    /// that is started from a dock sees no shell profile.
    pub fn env(&self) -> BTreeMap<String, String> {
        let mut env = BTreeMap::from([(
            "CAM_DATA_DIR".to_owned(),
            self.home.dir().to_string_lossy().into_owned(),
        )]);
        if std::env::var_os("CAM_PORT").is_some_and(|port| !port.is_empty()) {
            env.insert("CAM_PORT".to_owned(), self.port.to_string());
        }
        env
    }
}
