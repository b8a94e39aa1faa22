//! Words the findings that `cam doctor` and the panel show.

use cam_api::{Finding, Level};
use cam_host::text::t;

use crate::Agent;

/// Makes a finding from the strings `finding-CODE` and, unless all is well, `remedy-CODE`.
pub fn finding(level: Level, code: &str, agent: Option<&dyn Agent>, detail: &str) -> Finding {
    let name = agent.map_or("", Agent::name);
    let title = agent.map_or("", Agent::title);
    let text = |kind: &str| {
        t!(
            &format!("{kind}-{code}"),
            agent = title,
            name = name,
            detail = detail
        )
    };
    Finding {
        code: code.to_owned(),
        level,
        agent: agent.map(|agent| agent.name().to_owned()),
        message: text("finding"),
        remedy: (level != Level::Ok).then(|| text("remedy")),
    }
}
