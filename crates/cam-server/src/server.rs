//! An engine's life, from binding its port to its last reply.

use std::{future::pending, net::TcpListener, path::Path, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use cam_engine::Engine;
use cam_host::{
    client::EngineClient,
    config::Config,
    handover,
    home::Home,
    listeners,
    lock::{EngineRecord, HeldLock, Lock},
    log, os,
    port::wanted_port,
    program,
    secrets::Secrets,
    text::t,
};
use tokio::runtime::Runtime;

use crate::{
    daemon::{Daemon, EngineKind, Exit},
    front,
};

/// Longer than a stopped engine takes to let go.
const LOCK_TIMEOUT: Duration = Duration::from_secs(10);

/// Runs this user's engine until it is stopped or replaced. One that was started on demand also
/// exits when idle. With `replace`, it takes over from an engine that is running.
pub fn serve(home: Home, on_demand: bool, replace: bool, kind: EngineKind) -> Result<()> {
    if on_demand {
        os::detach();
    } else if let Some(engine) = EngineClient::running(&home)? {
        anyhow::bail!(t!(
            "engine-already-running",
            port = engine.port().to_string(),
            pid = engine.pid().to_string()
        ));
    }
    // Makes the folder, which the log needs. `Server::start` deals with a failure.
    _ = home.secrets();
    log::init(&home, !on_demand);
    let config = load_config(home.dir(), !on_demand);
    // Zero, and anything else that is not a duration, means that the engine never exits by itself.
    let idle = Duration::try_from_secs_f64(config.idle_minutes * 60.0).unwrap_or_default();
    let port = wanted_port(&home)?;
    let mut inherited = Vec::new();
    if kind == EngineKind::Provisional {
        inherited = listeners::from_stdin();
    } else if replace && let Some(predecessor) = EngineClient::running(&home)? {
        inherited = predecessor.retire()?;
    }
    let server = Server::start_with(home, config, port, kind, inherited)?;
    if on_demand && !idle.is_zero() {
        let daemon = server.daemon.clone();
        server.runtime.spawn(async move {
            daemon.activity.quiet_for(idle).await;
            while daemon.engine.is_importing() {
                daemon.activity.quiet_for(idle).await;
            }
            daemon.begin_exit(Exit::Idle);
        });
    }
    server.wait();
    Ok(())
}

/// An agent may already point here, so a mistake in the settings must not keep the engine down.
fn load_config(dir: &Path, has_terminal: bool) -> Config {
    Config::load(dir).unwrap_or_else(|error| {
        // The error may quote a password, so it stays out of the log.
        tracing::warn!("config.toml is ignored; `cam doctor` says why");
        if has_terminal {
            eprintln!("cam: {error}");
        }
        Config::default()
    })
}

/// A running engine, which serves on threads of its own.
pub struct Server {
    daemon: Arc<Daemon>,
    runtime: Runtime,
    lock: HeldLock,
}

impl Server {
    /// Takes the engine's lock and begins to serve on `port`. Port 0 means any that is free.
    pub fn start(home: Home, config: Config, port: u16, kind: EngineKind) -> Result<Self> {
        Self::start_with(home, config, port, kind, Vec::new())
    }

    /// Does the same as [`Self::start`], and also serves the sockets that it has inherited.
    fn start_with(
        home: Home,
        config: Config,
        port: u16,
        kind: EngineKind,
        mut inherited: Vec<TcpListener>,
    ) -> Result<Self> {
        let secrets = home
            .secrets()
            .inspect_err(|error| tracing::warn!("{error:#}"))
            .unwrap_or(Secrets::random());
        let lock = Lock::Engine
            .take(&home, LOCK_TIMEOUT)
            .with_context(|| t!("engine-silent"))?;
        let is_wanted = |listener: &TcpListener| {
            port == 0 || listener.local_addr().is_ok_and(|own| own.port() == port)
        };
        let listener = match inherited.iter().position(is_wanted) {
            Some(index) => inherited.remove(index),
            None => handover::take_over(&home, port)?,
        };
        handover::set_stopped(&home, false);
        let port = listener.local_addr()?.port();
        EngineRecord {
            port,
            pid: std::process::id(),
        }
        .write(&home);

        // Connections have their own threads; these two drive sockets, timers and upstream
        // connections.
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(2)
            .enable_all()
            .build()?;
        let context = runtime.enter();
        let daemon = Arc::new(Daemon {
            engine: Engine::open(home.dir(), config),
            home,
            secrets,
            port,
            kind,
            activity: Default::default(),
            connections: Default::default(),
            leases: Default::default(),
            tickets: Default::default(),
            exit: Default::default(),
            adopted_routes: Default::default(),
            ports: Default::default(),
            listeners: Default::default(),
        });
        daemon.engine.start();
        front::accept(&daemon, listener)?;
        for listener in inherited {
            front::accept(&daemon, listener)?;
        }
        drop(context);
        tracing::info!(
            port,
            pid = std::process::id(),
            version = program::version(),
            "listening"
        );
        Ok(Self {
            daemon,
            runtime,
            lock,
        })
    }

    /// Blocks until the engine is stopped, replaced or interrupted, and has drained.
    pub fn wait(self) {
        let Self {
            daemon,
            runtime,
            lock,
        } = self;
        runtime.block_on(async {
            tokio::select! {
                () = daemon.draining() => {}
                () = interrupted() => daemon.begin_exit(Exit::Stopped),
            }
            let why = daemon.exit.borrow().unwrap_or(Exit::Stopped);
            tracing::info!(?why, busy = daemon.activity.count(), "draining");
            daemon.engine.drain();
            if why == Exit::Stopped {
                handover::set_stopped(&daemon.home, true);
            }
            // A successor must not wait for our last replies, but `cam stop` must wait until this
            // process has gone.
            if why == Exit::Stopped {
                std::mem::forget(lock);
            } else {
                drop(lock);
            }
            let drained = async {
                daemon.connections.quiet_for(Duration::ZERO).await;
                daemon.activity.quiet_for(Duration::ZERO).await;
            };
            tokio::select! {
                _ = tokio::time::timeout(why.grace(), drained) => {}
                () = interrupted() => {}
            }
        });
        runtime.shutdown_background();
    }
}

async fn interrupted() {
    #[cfg(unix)]
    let terminated = async {
        use tokio::signal::unix::{SignalKind, signal};
        match signal(SignalKind::terminate()) {
            Ok(mut signal) => signal.recv().await,
            Err(_) => pending().await,
        }
    };
    #[cfg(windows)]
    let terminated = pending::<()>();
    tokio::select! {
        Ok(()) = tokio::signal::ctrl_c() => {}
        _ = terminated => {}
    }
}
