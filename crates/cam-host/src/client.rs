//! Finds, starts, replaces and talks to the engine. Every call blocks, so none may be made from
//! async code.

use std::{
    io::Read,
    net::TcpListener,
    process::{Child, Stdio},
    thread,
    time::Duration,
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use bytes::Bytes;
use http::StatusCode;
use semver::Version;

pub use crate::request::OpenResponse;
use crate::{
    control::{self, Hello, Lease, Retirement},
    handover,
    home::Home,
    listeners::{self, Mailbox},
    lock::{EngineRecord, Lock, wait_for, wait_until},
    port::{PortClosed, PortTaken, connect, wanted_port},
    program, request,
    route::{Audience, Route, Upstream},
    secrets::{Secrets, Token},
    text::t,
};

/// For a port that no engine of ours has claimed.
const UNKNOWN_PORT_TIMEOUT: Duration = Duration::from_secs(2);
/// For an engine that is starting, busy or stopping. Mistaking it for dead would only add load.
const TIMEOUT: Duration = Duration::from_secs(20);
/// For the slowest call, such as forgetting a large store.
const CALL_TIMEOUT: Duration = Duration::from_secs(10 * 60);
/// Between attempts to bring back an engine that will not start.
const RETRY: Duration = Duration::from_millis(500);
/// Longer than a process holds a lock when it only checks whether that is free.
const BRIEFLY: Duration = Duration::from_millis(20);
const MAX_HELLO_BYTES: usize = 4096;
/// Above any error page.
const MAX_PAGE_BYTES: usize = 16 << 20;

/// A handle on a running engine that has proved that it knows the data folder's secrets.
#[derive(Clone)]
pub struct EngineClient {
    home: Home,
    secrets: Secrets,
    port: u16,
    hello: Hello,
    /// Extra variables for the engine, should it have to be started again.
    env: Vec<(String, String)>,
}

impl EngineClient {
    /// Finds the running engine, whatever its version. Fails with [`PortTaken`] if another process
    /// has the port.
    pub fn running(home: &Home) -> Result<Option<Self>> {
        let Some(record) = EngineRecord::of_running_engine(home) else {
            // A connection would make the standby start an engine.
            if Lock::Standby.is_held(home) {
                return Ok(None);
            }
            return Self::probe(home, wanted_port(home)?);
        };
        match Self::at(home, record.port, TIMEOUT) {
            Ok(Some(engine)) => return Ok(Some(engine)),
            // The engine has exited meanwhile, and the port is the standby's again.
            _ if !Lock::Engine.is_held(home) && Lock::Standby.is_held(home) => return Ok(None),
            Ok(None) => {}
            Err(error) => return Err(error),
        }
        // In a read-only folder the record is an earlier engine's.
        Self::at(home, wanted_port(home)?, TIMEOUT)
    }

    /// Looks for the engine on a port that no engine is known to have.
    pub fn probe(home: &Home, port: u16) -> Result<Option<Self>> {
        Self::at(home, port, UNKNOWN_PORT_TIMEOUT)
    }

    fn at(home: &Home, port: u16, timeout: Duration) -> Result<Option<Self>> {
        let challenge = Token::random().to_string();
        let answer = say_hello(port, &challenge, timeout);
        if let Ok(hello) = &answer
            && let Some(secrets) = home.saved_secrets()
            && control::proof(&secrets, &challenge, port).is(&hello.proof)
        {
            return Ok(Some(Self {
                home: home.clone(),
                secrets,
                port,
                hello: hello.clone(),
                env: Vec::new(),
            }));
        }
        // Either nothing listened, or an engine was just exiting.
        let was_closed = answer.as_ref().is_err_and(|error| error.is::<PortClosed>());
        if was_closed || connect(port).is_err() {
            return Ok(None);
        }
        if answer.is_err() && Lock::Engine.is_held(home) {
            bail!(t!("engine-silent"));
        }
        Err(PortTaken { port }.into())
    }

    /// Returns the engine. Starts one if there is none, and replaces an older or a provisional one.
    pub fn ensure(home: &Home) -> Result<Self> {
        Self::ensure_with(home, Vec::new())
    }

    /// Does the same as [`Self::ensure`]. An engine that has to be started gets `env` on top of
    /// this process's environment.
    pub fn ensure_with(home: &Home, env: Vec<(String, String)>) -> Result<Self> {
        let engine = Self::find_or_start(home, &env)?;
        Ok(Self { env, ..engine })
    }

    fn find_or_start(home: &Home, env: &[(String, String)]) -> Result<Self> {
        if let Ok(Some(engine)) = Self::running(home)
            && !engine.should_be_replaced()
        {
            return Ok(engine);
        }
        Self::start(home, env)
    }

    /// Starts an engine that the next [`Self::ensure`] replaces. This is for the standby, which has
    /// only a saved part of an agent's environment. The engine inherits `listener` with the
    /// connections that wait there. If another is starting already, `listener` is closed for it.
    pub fn start_provisional(home: &Home, listener: TcpListener) -> Result<()> {
        home.secrets()?;
        let Some(_start_lock) = Lock::Start.take(home, BRIEFLY) else {
            return Ok(());
        };
        if Lock::Engine.is_held(home) {
            return Ok(());
        }
        let args = ["serve", "--on-demand", "--provisional"];
        let child = program::spawn_detached(&args, home, &[], listeners::as_stdin(listener)?)
            .with_context(|| t!("engine-not-started"))?;
        Self::await_start(home, child, None).map(drop)
    }

    fn start(home: &Home, env: &[(String, String)]) -> Result<Self> {
        home.secrets()?;
        let _start_lock = Lock::Start
            .take(home, TIMEOUT)
            .with_context(|| t!("engine-silent"))?;
        let mut args = vec!["serve", "--on-demand"];
        let mut replaced_pid = None;
        match Self::running(home)? {
            Some(engine) if !engine.should_be_replaced() => return Ok(engine),
            Some(engine) => {
                args.push("--replace");
                replaced_pid = Some(engine.pid());
            }
            None => ensure_not_used_elsewhere(home)?,
        }
        let child = program::spawn_detached(&args, home, env, Stdio::null())
            .with_context(|| t!("engine-not-started"))?;
        Self::await_start(home, child, replaced_pid)
    }

    fn await_start(home: &Home, mut child: Child, replaced_pid: Option<u32>) -> Result<Self> {
        let outcome = wait_for(TIMEOUT, || match Self::running(home) {
            Ok(Some(engine)) if Some(engine.pid()) != replaced_pid => Some(Ok(engine)),
            _ => start_failure(&mut child).map(Err),
        });
        let engine = outcome.with_context(|| t!("engine-silent"))??;
        thread::spawn(move || child.wait());
        Ok(engine)
    }

    /// Returns the port on which the engine answered.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// Returns the engine's process id.
    pub fn pid(&self) -> u32 {
        self.hello.pid
    }

    /// Returns the version of `cam` that the engine runs.
    pub fn version(&self) -> &str {
        &self.hello.version
    }

    /// Returns whether an agent was open when the engine was found.
    pub fn is_in_use(&self) -> bool {
        self.hello.leases > 0
    }

    /// Returns whether the agent called `name` was open when the engine was found.
    pub fn is_used_by(&self, name: &str) -> bool {
        self.open_agents().iter().any(|agent| agent == name)
    }

    /// Returns the name of each agent that holds a lease.
    pub fn open_agents(&self) -> &[String] {
        &self.hello.agents
    }

    /// Returns the secrets that the engine has proved to know.
    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    /// Returns the URL of `path` on the engine.
    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    fn panel_path(&self) -> String {
        format!("/panel/{}/", self.secrets.panel())
    }

    /// Returns the panel's address, which holds its secret.
    pub fn panel_url(&self) -> String {
        self.url(&self.panel_path())
    }

    /// Returns an address that leads to the panel only once. It is for a browser's command line,
    /// which other users can read.
    pub fn one_time_panel_url(&self) -> Result<String> {
        let body = self
            .command("ticket", Vec::new())?
            .body(MAX_HELLO_BYTES, TIMEOUT)?;
        let ticket: String = serde_json::from_slice(&body)?;
        Ok(self.url(&format!("/open/{ticket}")))
    }

    /// Makes a route through this engine to `upstream`.
    pub fn route(&self, upstream: Upstream, audience: Audience) -> Result<Route> {
        ensure!(upstream.local_port() != Some(self.port), t!("route-loop"));
        Ok(Route::new(&self.secrets, self.port, upstream, audience))
    }

    /// Asks the engine how it would reach `url`: directly, or through which proxy.
    pub fn describe(&self, url: &str) -> Result<cam_net::Description> {
        let response = self.command("describe", serde_json::to_vec(url)?)?;
        Ok(serde_json::from_slice(
            &response.body(MAX_PAGE_BYTES, TIMEOUT)?,
        )?)
    }

    /// Posts one of `cam_api`'s requests, and returns the status and the JSON of the answer. Its
    /// messages are in this process's language, which need not be the engine's.
    pub fn post_api(&self, request: &impl serde::Serialize) -> Result<(StatusCode, Bytes)> {
        let path = format!("{}api", self.panel_path());
        let mut request = serde_json::to_value(request)?;
        request["language"] = crate::text::language().code().into();
        self.post(&path, serde_json::to_vec(&request)?)
    }

    /// Posts JSON to the panel's API or to `/mcp`, and returns the whole response.
    pub fn post(&self, path: &str, json: Vec<u8>) -> Result<(StatusCode, Bytes)> {
        let response = request::post(self.port, path, self.secrets.mcp(), json, CALL_TIMEOUT)?;
        Ok((response.status(), response.body(usize::MAX, CALL_TIMEOUT)?))
    }

    /// Has the engine fetch a route's own address from its upstream.
    pub fn get(&self, route: &Route, timeout: Duration) -> Result<(StatusCode, Bytes)> {
        let path = route.to_string().replacen(&self.url(""), "", 1);
        let response = request::get(self.port, &path, timeout)?;
        Ok((response.status(), response.body(MAX_PAGE_BYTES, timeout)?))
    }

    /// Stops the engine, and returns once it has gone.
    pub fn stop(&self) -> Result<()> {
        self.command("stop", Vec::new())?;
        self.await_end()
    }

    /// Has the engine give way to one in this process. Returns its listening sockets, if it could
    /// pass them on, and otherwise waits until it has closed them.
    pub fn retire(&self) -> Result<Vec<TcpListener>> {
        let mailbox = Mailbox::open().ok();
        let retirement = Retirement {
            mailbox: mailbox.as_ref().map(Mailbox::path),
        };
        self.command("retire", serde_json::to_vec(&retirement)?)?;
        let listeners = mailbox.map(Mailbox::collect).unwrap_or_default();
        if listeners.is_empty() {
            self.await_end()?;
        }
        Ok(listeners)
    }

    /// Returns copies of the engine's listening sockets, which it goes on serving.
    pub fn share_listeners(&self) -> Result<Vec<TcpListener>> {
        let mailbox = Mailbox::open()?;
        self.command("share", serde_json::to_vec(&mailbox.path())?)?;
        Ok(mailbox.collect())
    }

    /// Holds `lease` for the rest of this process, and starts the engine again whenever it exits.
    pub fn keep_alive(&self, lease: Lease) -> Result<()> {
        let mut response = self.lease(&lease)?;
        let engine = self.clone();
        thread::spawn(move || {
            loop {
                // The body ends when the engine does.
                _ = response.body(usize::MAX, Duration::MAX);
                response = engine.lease_from_successor(&lease);
            }
        });
        Ok(())
    }

    fn lease_from_successor(&self, lease: &Lease) -> OpenResponse {
        loop {
            if self.home.saved_secrets().is_none() {
                _ = self.home.restore(&self.secrets);
            }
            if let Ok(engine) = Self::find_or_start(&self.home, &self.env)
                && let Ok(response) = engine.lease(lease)
            {
                return response;
            }
            thread::sleep(RETRY);
        }
    }

    /// Takes a lease, which keeps the engine running until the response is dropped.
    pub fn lease(&self, lease: &Lease) -> Result<OpenResponse> {
        self.command("lease", serde_json::to_vec(lease)?)
    }

    /// Prepares the engine for the requests that an agent makes before it takes a lease. Here
    /// `upstreams` are the whole URLs of those requests.
    pub fn announce(&self, lease: &Lease) -> Result<()> {
        self.command("expect", serde_json::to_vec(lease)?)?;
        Ok(())
    }

    fn should_be_replaced(&self) -> bool {
        let Ok(theirs) = Version::parse(self.version()) else {
            return false;
        };
        let Ok(ours) = Version::parse(&program::version()) else {
            return false;
        };
        theirs < ours || (theirs == ours && self.hello.provisional)
    }

    fn await_end(&self) -> Result<()> {
        ensure!(wait_until(TIMEOUT, || self.has_gone()), t!("engine-silent"));
        Ok(())
    }

    fn has_gone(&self) -> bool {
        if let Some(record) = EngineRecord::of_running_engine(&self.home) {
            return record.pid != self.pid();
        }
        // A standby may keep the port open.
        if Lock::Standby.is_held(&self.home) {
            return true;
        }
        // Without lock files, only the port tells. An open agent may have put a successor there by
        // now.
        if connect(self.port).is_err() {
            return true;
        }
        matches!(Self::running(&self.home), Ok(Some(next)) if next.pid() != self.pid())
    }

    /// Sends a control command. If the engine refuses it, the error has the engine's message.
    fn command(&self, name: &str, json: Vec<u8>) -> Result<OpenResponse> {
        let path = format!("/control/{name}");
        let response = request::post(self.port, &path, self.secrets.control(), json, TIMEOUT)?;
        if response.status().is_success() {
            return Ok(response);
        }
        let body = response.body(usize::MAX, TIMEOUT)?;
        let refusal: serde_json::Value = serde_json::from_slice(&body)?;
        let message = refusal["error"]["message"].as_str().unwrap_or_default();
        bail!(message.to_owned())
    }
}

/// Fails if an engine that does not answer here has the lock of a folder on a network.
fn ensure_not_used_elsewhere(home: &Home) -> Result<()> {
    // An engine that was stopped keeps its lock for a moment longer than its port.
    let is_in_use = Lock::Engine.is_held(home) && !handover::is_stopped(home);
    if is_in_use && cam_store::is_on_network(home.dir()) {
        bail!(t!(
            "engine-elsewhere",
            dir = home.dir().display().to_string()
        ));
    }
    Ok(())
}

fn say_hello(port: u16, challenge: &str, timeout: Duration) -> Result<Hello> {
    let response = request::get(port, &format!("/hello/{challenge}"), timeout)?;
    let body = response.body(MAX_HELLO_BYTES, timeout)?;
    Ok(serde_json::from_slice(&body)?)
}

/// Returns why a new engine's process has failed, if it has.
fn start_failure(child: &mut Child) -> Option<anyhow::Error> {
    let status = child.try_wait().ok()??;
    if status.success() {
        return None;
    }
    let mut output = String::new();
    if let Some(mut stderr) = child.stderr.take() {
        _ = stderr.read_to_string(&mut output);
    }
    let cause = output.trim().trim_start_matches("cam: ").to_owned();
    Some(anyhow!(cause).context(t!("engine-not-started")))
}
