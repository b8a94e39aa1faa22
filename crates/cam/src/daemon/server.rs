//! An engine's life, from binding its port to its last reply.

use std::{collections::HashSet, future::pending, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use tokio::runtime::Runtime;

use super::{
    Client, Daemon, Exit, Role, connection,
    lock::{Held, Lock, Record},
    standby,
};
use crate::{
    config::Config,
    engine::Engine,
    home::{Home, Secrets},
    text::t,
};

/// Longer than a stopped engine takes to let go.
const LOCK_PATIENCE: Duration = Duration::from_secs(10);

/// Runs this user's engine until it is stopped or replaced. One that was started on demand also exits when idle.
pub fn serve(home: Home, on_demand: bool, role: Role) -> Result<()> {
    if !on_demand && let Some(engine) = Client::running(&home)? {
        anyhow::bail!(t!(
            "engine-already-running",
            port = engine.port().to_string(),
            pid = engine.pid().to_string()
        ));
    }
    // Makes the folder, which the log needs. `Server::start` deals with a failure.
    _ = home.secrets();
    super::log::init(&home, !on_demand);
    // An agent may already point here, so a mistake in the settings must not keep the engine down.
    let config = Config::load(home.dir()).unwrap_or_else(|error| {
        // The error may quote a password, so it stays out of the log.
        tracing::warn!("config.toml is ignored; `cam doctor` says why");
        if !on_demand {
            eprintln!("cam: {error}");
        }
        Config::default()
    });
    let idle = Duration::try_from_secs_f64(config.idle_minutes * 60.0)
        .ok()
        .filter(|idle| on_demand && !idle.is_zero());
    let port = super::wanted_port(&home)?;
    let server = Server::start(home, config, port, role)?;
    if let Some(idle) = idle {
        let daemon = server.daemon.clone();
        server.runtime.spawn(async move {
            daemon.activity.quiet_for(idle).await;
            daemon.exit(Exit::Idle);
        });
    }
    server.wait();
    Ok(())
}

/// An engine on threads of its own.
pub struct Server {
    daemon: Arc<Daemon>,
    runtime: Runtime,
    lock: Held,
}

impl Server {
    /// Port 0 means any that is free.
    pub fn start(home: Home, config: Config, port: u16, role: Role) -> Result<Self> {
        let secrets = home
            .secrets()
            .inspect_err(|error| tracing::warn!("{error:#}"))
            .unwrap_or(Secrets::random());
        let lock = Lock::Engine
            .take(&home, LOCK_PATIENCE)
            .with_context(|| t!("engine-silent"))?;
        let listener = standby::take_over(&home, port)?;
        standby::set_stopped(&home, false);
        let port = listener.local_addr()?.port();
        Record {
            port,
            pid: std::process::id(),
        }
        .write(&home);

        // Connections have their own threads; these two drive sockets, timers and upstream connections.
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
            role,
            activity: Default::default(),
            connections: Default::default(),
            leases: Default::default(),
            tickets: Default::default(),
            exit: Default::default(),
            adopted: Default::default(),
            ports: HashSet::from([port]).into(),
        });
        daemon.engine.start();
        connection::accept(&daemon, listener)?;
        drop(context);
        tracing::info!(
            port,
            pid = std::process::id(),
            version = super::version(),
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
                () = interrupted() => daemon.exit(Exit::Stopped),
            }
            let why = daemon.exit.borrow().unwrap_or(Exit::Stopped);
            tracing::info!(?why, busy = daemon.activity.count(), "draining");
            daemon.engine.drain();
            if why == Exit::Stopped {
                standby::set_stopped(&daemon.home, true);
            }
            // A successor must not wait for our last replies, but `cam stop` must wait until this process has gone.
            std::mem::forget(Some(lock).filter(|_| why == Exit::Stopped));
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
