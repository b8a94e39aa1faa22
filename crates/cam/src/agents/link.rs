//! What an agent is given in order to reach the engine: routes, and a way to the MCP server.

use std::{cell::RefCell, collections::BTreeMap};

use anyhow::{Context, Result, ensure};

use crate::{
    daemon::{self, Client},
    home::{Home, Secrets, Token},
    route::{Access, Route, Upstream},
    text::t,
};

/// Where the original TypeScript tool listens.
const ORIGINAL_TOOL_PORTS: [u16; 2] = [17891, 17892];

pub struct Link {
    /// This program.
    pub program: String,
    /// Names one `cam run`, for agents that send no conversation id. It is no secret.
    pub run_key: String,
    pub home: Home,
    port: u16,
    secrets: Secrets,
    routes: RefCell<Vec<Route>>,
}

impl Link {
    pub fn new(home: &Home, secrets: Secrets, port: u16) -> Result<Self> {
        let program = daemon::program()?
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

    pub fn to(home: &Home, engine: &Client) -> Result<Self> {
        Self::new(home, engine.secrets().clone(), engine.port())
    }

    /// The base URL to use in place of `url`, which may be a route already. Keep it off command lines.
    pub fn route(&self, url: &str) -> Result<String> {
        self.route_to(Upstream::parse(url)?, Access::Secret)
    }

    pub fn route_to(&self, upstream: Upstream, access: Access) -> Result<String> {
        let port = upstream.local_port();
        ensure!(port != Some(self.port), t!("route-loop"));
        ensure!(
            !port.is_some_and(|port| ORIGINAL_TOOL_PORTS.contains(&port)),
            t!("original-tool-active")
        );
        let route = Route::new(&self.secrets, self.port, upstream, access);
        self.routes.borrow_mut().push(route.clone());
        Ok(route.to_string())
    }

    /// All that were handed out.
    pub fn routes(&self) -> Vec<Route> {
        self.routes.borrow().clone()
    }

    /// The MCP server that the engine itself serves. It wants `Authorization: Bearer` with [`Self::mcp_token`].
    pub fn mcp_url(&self) -> String {
        format!("http://127.0.0.1:{}/mcp", self.port)
    }

    pub fn mcp_token(&self) -> String {
        self.secrets.mcp().to_string()
    }

    /// The arguments of [`Self::program`] as an installed agent's MCP server.
    pub fn mcp_args(&self, agent: &str) -> [String; 3] {
        ["mcp", "--agent", agent].map(str::to_owned)
    }

    /// What [`Self::program`] needs in order to find this engine, as agents started from a dock see no shell profile.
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
