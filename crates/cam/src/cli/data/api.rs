//! Calls the API of the running engine, or without one opens the store in this process. It never starts an engine.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use cam_api::{Detail, Failure, Request};
use serde::de::DeserializeOwned;

use super::terminal::{plain, warn};
use crate::{
    config::Config,
    daemon::{Client, Stranger},
    engine::Engine,
    home::Home,
    text::t,
};

pub enum Api {
    Running(Client),
    InProcess(Arc<Engine>),
}

impl Api {
    pub fn reach(home: &Home) -> Result<Self> {
        match Client::running(home) {
            Ok(Some(engine)) => return Ok(Self::Running(engine)),
            Err(error) if !error.is::<Stranger>() => return Err(error),
            _ => {}
        }
        // A mistake in the settings must not stand between people and their data.
        let config = Config::load(home.dir())
            .inspect_err(|error| warn(&error.to_string()))
            .unwrap_or_default();
        Ok(Self::InProcess(Engine::open(home.dir(), config)))
    }

    pub fn call<Answer: DeserializeOwned>(&self, request: Request) -> Result<Answer> {
        let failed = |failure: Failure| anyhow!(plain(&failure.message));
        match self {
            Self::InProcess(engine) => Ok(serde_json::from_value(
                engine.call(request).map_err(failed)?,
            )?),
            Self::Running(engine) => match engine.post_api(&request)? {
                (status, answer) if status.is_success() => Ok(serde_json::from_slice(&answer)?),
                (_, answer) => {
                    Err(serde_json::from_slice(&answer).map_or(anyhow!(t!("engine-gone")), failed))
                }
            },
        }
    }

    /// Later calls use the id in the answer, as `last` may come to mean another conversation meanwhile.
    pub fn detail(&self, named: &str) -> Result<Detail> {
        let detail: Detail = self.call(Request::Detail {
            conversation: named.to_owned(),
        })?;
        if named == "last" {
            let chosen = &detail.conversation;
            warn(&t!(
                "cli-chose",
                id = chosen.id.as_str(),
                title = chosen.title.as_str()
            ));
        }
        Ok(detail)
    }

    pub fn resolve(&self, named: Option<&str>) -> Result<Option<String>> {
        named
            .map(|named| Ok(self.detail(named)?.conversation.id))
            .transpose()
    }
}
