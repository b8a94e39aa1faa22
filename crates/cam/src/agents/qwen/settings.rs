//! Puts routes into Qwen Code's settings.json, and takes them out again.
//!
//! Qwen Code picks a provider's dialect by the base URL's host, which a route hides. A model whose dialect would be
//! lost is left direct.

use anyhow::Result;
use http::Uri;
use serde_json::{Value, json};

use super::KEEP_IMAGES;
use crate::{
    agents::{Link, jsonc},
    route::{Route, Upstream},
};

pub const SERVER: &str = "/mcpServers/cam";
/// One base URL that gets DashScope's dialect whatever its host.
const DASHSCOPE_PROXY: &str = "/env/DASHSCOPE_PROXY_BASE_URL";
/// Counts only where the environment has none.
const NO_PROXY: &str = "/env/NO_PROXY";
const LOOPBACK: &str = "127.0.0.1";
const SELECTED_URL: &str = "/model/baseUrl";
const ALLOW_SESSION_ID: &str = "/outboundCorrelation/allowDynamicHeaderValues";
const SESSION_HEADER: &str = "generationConfig/customHeaders/x-cam-conversation";
const DASHSCOPE_DOMAIN: &str = "aliyuncs.com";
const OTHER_DIALECTS: [&str; 17] = [
    "alibaba-inc.com",
    "alicloudapi.com",
    "aliyun-inc.com",
    "anthropic.com",
    "bigmodel.cn",
    "cerebras.ai",
    "deepseek.com",
    "fireworks.ai",
    "googleapis.com",
    "minimax.io",
    "minimaxi.com",
    "mistral.ai",
    "modelscope.cn",
    "openai.com",
    "openrouter.ai",
    "xiaomimimo.com",
    "z.ai",
];

/// An entry of `modelProviders`.
pub struct Model {
    pointer: String,
    id: String,
    /// `None` if the URL is missing, or made from variables.
    upstream: Option<Upstream>,
}

pub struct Models {
    pub routable: Vec<Model>,
    /// The ids of the others.
    pub direct: Vec<String>,
    /// The one URL that can keep DashScope's dialect.
    dashscope: Option<Upstream>,
}

impl Models {
    pub fn of(settings: &Value) -> Self {
        let all = models(settings);
        let urls = upstream_at(settings, SELECTED_URL)
            .into_iter()
            .chain(all.iter().filter_map(|model| model.upstream.clone()));
        let dashscope =
            upstream_at(settings, DASHSCOPE_PROXY).or(urls.into_iter().find(is_dashscope));
        let keeps_dialect = |upstream: &Upstream| {
            let special = is_dashscope(upstream)
                || OTHER_DIALECTS
                    .iter()
                    .any(|domain| is_within(upstream, domain));
            !special || dashscope.as_ref() == Some(upstream)
        };
        let (routable, direct): (Vec<_>, Vec<_>) = all
            .into_iter()
            .partition(|model| model.upstream.as_ref().is_some_and(keeps_dialect));
        Self {
            routable,
            direct: direct.into_iter().map(|model| model.id).collect(),
            dashscope,
        }
    }
}

pub fn is_connected(settings: &Value) -> bool {
    has_our_server(settings) || !routes(settings).is_empty()
}

pub fn routes(settings: &Value) -> Vec<Route> {
    url_pointers(settings)
        .iter()
        .filter_map(|pointer| route_at(settings, pointer))
        .collect()
}

/// The ids of the models that are not on a route.
pub fn unrouted(settings: &Value) -> Vec<String> {
    let direct =
        |model: &Model| route_at(settings, &format!("{}/baseUrl", model.pointer)).is_none();
    models(settings)
        .into_iter()
        .filter(direct)
        .map(|model| model.id)
        .collect()
}

pub fn connect(text: &str, link: &Link, server: &Value) -> Result<String> {
    let (settings, mut text) = (jsonc::parse(text)?, text.to_owned());
    let Models {
        routable,
        direct,
        dashscope,
    } = Models::of(&settings);
    let mut wanted = vec![
        (SERVER.to_owned(), server.clone()),
        (ALLOW_SESSION_ID.to_owned(), json!(true)),
    ];
    for Model {
        pointer, upstream, ..
    } in &routable
    {
        let route = json!(
            link.route(
                &upstream
                    .as_ref()
                    .and_then(Upstream::url)
                    .unwrap_or_default()
            )?
        );
        wanted.push((
            format!("{pointer}/{SESSION_HEADER}"),
            json!("${session_id}"),
        ));
        wanted.push((format!("{pointer}/baseUrl"), route.clone()));
        wanted.extend(
            (upstream_at(&settings, SELECTED_URL) == *upstream)
                .then(|| (SELECTED_URL.to_owned(), route.clone())),
        );
        wanted.extend((dashscope == *upstream).then(|| (DASHSCOPE_PROXY.to_owned(), route)));
    }
    // A model that goes direct still needs Qwen Code's own way of dropping images.
    wanted.extend(
        keep_images()
            .filter(|(pointer, _)| direct.is_empty() && settings.pointer(pointer).is_none()),
    );
    wanted.extend(
        settings
            .pointer(NO_PROXY)
            .is_none()
            .then(|| (NO_PROXY.to_owned(), json!(LOOPBACK))),
    );
    for (pointer, value) in wanted
        .iter()
        .filter(|(pointer, value)| settings.pointer(pointer) != Some(value))
    {
        jsonc::set(&mut text, pointer, value)?;
    }
    Ok(text)
}

/// `original` is the settings before the install. They only tell what was the user's own, and how it was spelt.
pub fn disconnect(text: &str, original: &Value) -> Result<String> {
    let (settings, mut text) = (jsonc::parse(text)?, text.to_owned());
    if !is_connected(&settings) {
        return Ok(text);
    }
    let mut ours = Vec::from_iter(has_our_server(&settings).then(|| SERVER.to_owned()));
    for pointer in url_pointers(&settings) {
        let Some(Route { upstream, .. }) = route_at(&settings, &pointer) else {
            continue;
        };
        let mut spellings = [pointer.clone()].into_iter().chain(url_pointers(original));
        let spelt = spellings.find(|at| {
            route_at(original, at).is_none()
                && upstream_at(original, at).as_ref() == Some(&upstream)
        });
        jsonc::set(
            &mut text,
            &pointer,
            &spelt
                .and_then(|at| original.pointer(&at).cloned())
                .unwrap_or(json!(upstream.url())),
        )?;
        ours.extend((pointer == DASHSCOPE_PROXY && is_dashscope(&upstream)).then_some(pointer));
    }
    let unchanged = keep_images().chain([
        (ALLOW_SESSION_ID.to_owned(), json!(true)),
        (NO_PROXY.to_owned(), json!(LOOPBACK)),
    ]);
    ours.extend(
        unchanged
            .filter(|(pointer, value)| settings.pointer(pointer) == Some(value))
            .map(|(pointer, _)| pointer),
    );
    for pointer in ours {
        match original.pointer(&pointer) {
            Some(value) => jsonc::set(&mut text, &pointer, value)?,
            None => withdraw(&mut text, &pointer, original)?,
        }
    }
    for Model { pointer, .. } in models(&settings) {
        withdraw(&mut text, &format!("{pointer}/{SESSION_HEADER}"), original)?;
    }
    Ok(text)
}

/// Removes a member, and the objects around it that were made only to hold it.
fn withdraw(text: &mut String, pointer: &str, original: &Value) -> Result<()> {
    jsonc::remove(text, pointer)?;
    let parent = pointer.rsplit_once('/').map_or("", |(parent, _)| parent);
    let emptied = !parent.is_empty() && jsonc::parse(text)?.pointer(parent) == Some(&json!({}));
    if emptied && original.pointer(parent).is_none() {
        withdraw(text, parent, original)
    } else {
        Ok(())
    }
}

fn keep_images() -> impl Iterator<Item = (String, Value)> {
    KEEP_IMAGES
        .into_iter()
        .map(|(name, value)| (format!("/env/{name}"), json!(value)))
}

fn has_our_server(settings: &Value) -> bool {
    settings["mcpServers"]["cam"]["args"] == json!(["mcp", "--agent", "qwen"])
}

fn models(settings: &Value) -> Vec<Model> {
    let mut models = Vec::new();
    for (provider, entries) in settings["modelProviders"].as_object().into_iter().flatten() {
        for (index, entry) in entries.as_array().into_iter().flatten().enumerate() {
            let pointer = format!("/modelProviders/{}/{index}", jsonc::step(provider));
            let id = entry["id"]
                .as_str()
                .unwrap_or(provider)
                .escape_debug()
                .to_string();
            models.push(Model {
                upstream: upstream_at(settings, &format!("{pointer}/baseUrl")),
                pointer,
                id,
            });
        }
    }
    models
}

fn url_pointers(settings: &Value) -> Vec<String> {
    let of_models = models(settings)
        .into_iter()
        .map(|model| model.pointer + "/baseUrl");
    of_models
        .chain([SELECTED_URL, DASHSCOPE_PROXY].map(str::to_owned))
        .collect()
}

fn route_at(settings: &Value, pointer: &str) -> Option<Route> {
    Route::parse(settings.pointer(pointer)?.as_str()?)
}

fn upstream_at(settings: &Value, pointer: &str) -> Option<Upstream> {
    Upstream::parse(
        settings
            .pointer(pointer)?
            .as_str()
            .filter(|url| !url.contains('$'))?,
    )
    .ok()
}

fn is_dashscope(upstream: &Upstream) -> bool {
    let named = |word| upstream.url().is_some_and(|url| url.contains(word));
    is_within(upstream, DASHSCOPE_DOMAIN) && (named("dashscope") || named("//token-plan."))
}

fn is_within(upstream: &Upstream, domain: &str) -> bool {
    let uri = upstream.url().and_then(|url| url.parse::<Uri>().ok());
    uri.as_ref()
        .and_then(Uri::host)
        .is_some_and(|host| format!(".{host}").ends_with(&format!(".{domain}")))
}
