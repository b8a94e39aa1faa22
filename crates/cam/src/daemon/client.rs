//! Finds, starts, replaces and talks to the engine. Every call blocks, so none may be made from async code.

use std::{io::Read, thread, time::Duration};

use anyhow::{Context, Result, anyhow, bail, ensure};
use bytes::Bytes;
use http::{Method, Request, Response, StatusCode, header};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use tokio::runtime::Runtime;

use super::{
    control::{self, Hello, Lease},
    lock::{Lock, Record, wait_for},
    port::{Closed, Stranger, connect},
};
use crate::{
    home::{Home, Secrets, Token},
    route::{Access, Route, Upstream},
    text::t,
};

/// For a port that no engine of ours has claimed.
const STRANGER_PATIENCE: Duration = Duration::from_secs(2);
/// For an engine that is starting, busy or stopping. Mistaking it for dead would only add load.
const PATIENCE: Duration = Duration::from_secs(20);
/// For the slowest call, such as forgetting a large store.
const CALL_PATIENCE: Duration = Duration::from_secs(10 * 60);
/// Between attempts to bring back an engine that will not start.
const RETRY: Duration = Duration::from_millis(500);
const MAX_HELLO_BYTES: usize = 4096;
/// Above any error page.
const MAX_PAGE_BYTES: usize = 16 << 20;

/// An engine that has proved to be ours.
#[derive(Clone)]
pub struct Client {
    home: Home,
    secrets: Secrets,
    port: u16,
    hello: Hello,
    /// For an engine that has to be started again.
    env: Vec<(String, String)>,
}

impl Client {
    /// Whatever its version. Fails with [`Stranger`] if something else has the port.
    pub fn running(home: &Home) -> Result<Option<Self>> {
        let Some(record) = Record::of_running_engine(home) else {
            // A greeting would make the standby start an engine.
            return if Lock::Standby.is_held(home) {
                Ok(None)
            } else {
                Self::greet(home, super::wanted_port(home)?)
            };
        };
        // In a read-only folder the record is an earlier engine's.
        match Self::at(home, record.port, PATIENCE)? {
            None => Self::at(home, super::wanted_port(home)?, PATIENCE),
            engine => Ok(engine),
        }
    }

    /// Asks a port that no engine is known to have.
    pub(super) fn greet(home: &Home, port: u16) -> Result<Option<Self>> {
        Self::at(home, port, STRANGER_PATIENCE)
    }

    fn at(home: &Home, port: u16, patience: Duration) -> Result<Option<Self>> {
        let challenge = Token::random().to_string();
        let greet = || {
            let call = Call::start(port, &format!("/hello/{challenge}"), None, None, patience)?;
            Ok(serde_json::from_slice::<Hello>(
                &call.finish(MAX_HELLO_BYTES, patience)?.1,
            )?)
        };
        let answer: Result<Hello> = greet();
        let proven = answer.as_ref().ok().zip(home.saved_secrets());
        match proven
            .filter(|(hello, secrets)| control::proof(secrets, &challenge, port).is(&hello.proof))
        {
            Some((hello, secrets)) => Ok(Some(Self {
                home: home.clone(),
                secrets,
                port,
                hello: hello.clone(),
                env: Vec::new(),
            })),
            // It was not there, or was just leaving.
            None if answer.as_ref().is_err_and(|error| error.is::<Closed>())
                || connect(port).is_err() =>
            {
                Ok(None)
            }
            None if answer.is_err() && Lock::Engine.is_held(home) => {
                Err(anyhow!(t!("engine-silent")))
            }
            None => Err(Stranger { port }.into()),
        }
    }

    /// Starts the engine if there is none, and replaces an older or a provisional one.
    pub fn ensure(home: &Home) -> Result<Self> {
        Self::ensure_with(home, Vec::new())
    }

    /// An engine that has to be started gets `env` on top of our environment.
    pub fn ensure_with(home: &Home, env: Vec<(String, String)>) -> Result<Self> {
        Self::find_or_start(home, &env).map(|engine| Self { env, ..engine })
    }

    fn find_or_start(home: &Home, env: &[(String, String)]) -> Result<Self> {
        if let Some(engine) = Self::running(home)
            .ok()
            .flatten()
            .filter(|engine| !engine.gives_way())
        {
            return Ok(engine);
        }
        Self::start(home, env, &["serve", "--on-demand"])
    }

    /// For the standby, whose environment is only what it remembers of an agent's.
    pub(super) fn wake(home: &Home) -> Result<Self> {
        Self::start(home, &[], &["serve", "--on-demand", "--provisional"])
    }

    fn start(home: &Home, env: &[(String, String)], args: &[&str]) -> Result<Self> {
        home.secrets()?;
        let _turn = Lock::Start
            .take(home, PATIENCE)
            .with_context(|| t!("engine-silent"))?;
        match Self::running(home)? {
            Some(engine) if engine.gives_way() => engine.dismiss("retire")?,
            Some(engine) => return Ok(engine),
            None => {}
        }
        let mut child =
            super::spawn::detached(args, home, env).with_context(|| t!("engine-not-started"))?;
        let started = wait_for(PATIENCE, || match Self::running(home) {
            Ok(Some(engine)) => Some(Some(engine)),
            _ => child
                .try_wait()
                .ok()
                .flatten()
                .filter(|status| !status.success())
                .map(|_| None),
        });
        match started {
            Some(Some(engine)) => {
                thread::spawn(move || child.wait());
                Ok(engine)
            }
            Some(None) => {
                let mut cause = String::new();
                child
                    .stderr
                    .take()
                    .map(|mut stderr| stderr.read_to_string(&mut cause));
                Err(anyhow!(cause.trim().trim_start_matches("cam: ").to_owned())
                    .context(t!("engine-not-started")))
            }
            None => bail!(t!("engine-silent")),
        }
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn pid(&self) -> u32 {
        self.hello.pid
    }

    pub fn version(&self) -> &str {
        &self.hello.version
    }

    /// Whether an agent was open when we asked.
    pub fn is_in_use(&self) -> bool {
        self.hello.leases > 0
    }

    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    pub fn panel_path(&self) -> String {
        format!("/panel/{}/", self.secrets.panel())
    }

    pub fn panel_url(&self) -> String {
        self.url(&self.panel_path())
    }

    /// Leads to the panel once. It is for a browser's command line, which other users can read.
    pub fn panel_ticket(&self) -> Result<String> {
        let (_, ticket) = self
            .order("ticket", Vec::new())?
            .finish(MAX_HELLO_BYTES, PATIENCE)?;
        Ok(self.url(&format!(
            "/open/{}",
            serde_json::from_slice::<String>(&ticket)?
        )))
    }

    pub fn route(&self, upstream: Upstream, access: Access) -> Result<Route> {
        ensure!(upstream.local_port() != Some(self.port), t!("route-loop"));
        Ok(Route::new(&self.secrets, self.port, upstream, access))
    }

    /// How the engine would reach `url`.
    pub fn describe(&self, url: &str) -> Result<cam_net::Description> {
        let (_, description) = self
            .order("describe", serde_json::to_vec(url)?)?
            .finish(MAX_PAGE_BYTES, PATIENCE)?;
        Ok(serde_json::from_slice(&description)?)
    }

    /// Posts a request of `cam_api`'s.
    pub fn post_api(&self, request: &impl serde::Serialize) -> Result<(StatusCode, Bytes)> {
        self.post(
            &format!("{}api", self.panel_path()),
            serde_json::to_vec(request)?,
        )
    }

    /// Posts JSON to the panel's API or to `/mcp`.
    pub fn post(&self, path: &str, json: Vec<u8>) -> Result<(StatusCode, Bytes)> {
        Call::start(
            self.port,
            path,
            Some(self.secrets.mcp()),
            Some(json),
            CALL_PATIENCE,
        )?
        .finish(usize::MAX, CALL_PATIENCE)
    }

    /// Fetches a route's own address from its upstream.
    pub fn get(&self, route: &Route, patience: Duration) -> Result<(StatusCode, Bytes)> {
        let path = route.to_string().replacen(&self.url(""), "", 1);
        Call::start(self.port, &path, None, None, patience)?.finish(MAX_PAGE_BYTES, patience)
    }

    /// Returns once the engine has gone.
    pub fn stop(&self) -> Result<()> {
        self.dismiss("stop")
    }

    /// For the rest of this process, holds the engine open on these terms, and brings it back whenever it goes.
    pub fn keep_alive(&self, terms: Lease) -> Result<()> {
        let mut lease = self.lease(&terms)?;
        let Self {
            home, secrets, env, ..
        } = self.clone();
        thread::spawn(move || {
            loop {
                _ = lease.finish(usize::MAX, Duration::MAX);
                lease = loop {
                    if home.saved_secrets().is_none() {
                        _ = home.restore(&secrets);
                    }
                    match Self::find_or_start(&home, &env).and_then(|engine| engine.lease(&terms)) {
                        Ok(lease) => break lease,
                        Err(_) => thread::sleep(RETRY),
                    }
                };
            }
        });
        Ok(())
    }

    /// Lasts until it is dropped.
    pub fn lease(&self, terms: &Lease) -> Result<Call> {
        self.order("lease", serde_json::to_vec(terms)?)
    }

    pub(super) fn expect(&self, terms: &Lease) -> Result<()> {
        self.order("expect", serde_json::to_vec(terms)?).map(drop)
    }

    fn gives_way(&self) -> bool {
        let parse = |version: &str| semver::Version::parse(version).ok();
        let versions = parse(self.version()).zip(parse(&super::version()));
        versions
            .is_some_and(|(theirs, ours)| theirs < ours || theirs == ours && self.hello.provisional)
    }

    fn dismiss(&self, order: &str) -> Result<()> {
        self.order(order, Vec::new())?;
        // Without lock files, only the port tells. An open agent may have put a successor there by now.
        let gone = || match Record::of_running_engine(&self.home) {
            Some(record) => record.pid != self.pid(),
            None => {
                connect(self.port).is_err()
                    || Self::running(&self.home)
                        .is_ok_and(|next| next.is_some_and(|next| next.pid() != self.pid()))
            }
        };
        wait_for(PATIENCE, || gone().then_some(())).with_context(|| t!("engine-silent"))
    }

    fn order(&self, order: &str, json: Vec<u8>) -> Result<Call> {
        let call = Call::start(
            self.port,
            &format!("/control/{order}"),
            Some(self.secrets.control()),
            Some(json),
            PATIENCE,
        )?;
        if call.response.status().is_success() {
            return Ok(call);
        }
        let refusal: serde_json::Value =
            serde_json::from_slice(&call.finish(usize::MAX, PATIENCE)?.1)?;
        bail!(
            refusal["error"]["message"]
                .as_str()
                .unwrap_or_default()
                .to_owned()
        )
    }
}

/// One request on a connection of its own, answered as far as the headers.
pub struct Call {
    response: Response<Incoming>,
    runtime: Runtime,
}

impl Call {
    fn start(
        port: u16,
        path: &str,
        bearer: Option<Token>,
        json: Option<Vec<u8>>,
        patience: Duration,
    ) -> Result<Self> {
        let stream = connect(port)?;
        stream.set_nodelay(true)?;
        stream.set_nonblocking(true)?;
        let mut request = Request::get(path).header(header::HOST, format!("127.0.0.1:{port}"));
        if json.is_some() {
            request = request
                .method(Method::POST)
                .header(header::CONTENT_TYPE, "application/json");
        }
        if let Some(token) = bearer {
            request = request.header(header::AUTHORIZATION, format!("Bearer {token}"));
        }
        let request = request.body(Full::new(Bytes::from(json.unwrap_or_default())))?;
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let response = runtime.block_on(async {
            let stream = TokioIo::new(tokio::net::TcpStream::from_std(stream)?);
            let (mut sender, connection) = hyper::client::conn::http1::handshake(stream).await?;
            tokio::spawn(connection);
            anyhow::Ok(tokio::time::timeout(patience, sender.send_request(request)).await??)
        })?;
        Ok(Self { response, runtime })
    }

    fn finish(self, max_bytes: usize, patience: Duration) -> Result<(StatusCode, Bytes)> {
        let (head, body) = self.response.into_parts();
        let body = Limited::new(body, max_bytes).collect();
        let body = self
            .runtime
            .block_on(async { tokio::time::timeout(patience, body).await })?;
        Ok((
            head.status,
            body.map_err(anyhow::Error::from_boxed)?.to_bytes(),
        ))
    }
}
