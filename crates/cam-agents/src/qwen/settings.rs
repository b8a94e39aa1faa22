//! Puts routes into Qwen Code's settings.json, and takes them out again.
//!
//! Qwen Code picks a provider's dialect by the base URL's host, which a route hides. A model whose
//! dialect would be lost is left direct.

use anyhow::Result;
use cam_host::route::{Route, Upstream};
use http::Uri;
use serde_json::{Value, json};

use super::{KEEP_IMAGES, hook};
use crate::{Link, jsonc};

/// The JSON pointer of our MCP server.
pub const SERVER: &str = "/mcpServers/cam";
/// One base URL that gets DashScope's dialect whatever its host.
const DASHSCOPE_PROXY: &str = "/env/DASHSCOPE_PROXY_BASE_URL";
/// Counts only where the environment has none.
const NO_PROXY: &str = "/env/NO_PROXY";
const LOOPBACK: &str = "127.0.0.1";
/// Qwen Code would otherwise open a connection to OpenAI in place of a [locked](super::locks) model.
const NO_PRECONNECT: &str = "/env/QWEN_CODE_DISABLE_PRECONNECT";
const SELECTED_URL: &str = "/model/baseUrl";
const ALLOW_SESSION_ID: &str = "/outboundCorrelation/allowDynamicHeaderValues";
const SESSION_HEADER: &str = "generationConfig/customHeaders/x-cam-conversation";
/// The settings that name other models which get the conversation's pictures. The model for
/// compaction gets none.
const SIDE_MODELS: [&str; 3] = ["fastModel", "modelFallbacks", "visionModel"];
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

/// The entries of `modelProviders`, divided by whether they can be given a route.
pub struct Models {
    /// The models that keep their dialect behind a route.
    pub routable: Vec<Model>,
    /// The ids of the others.
    pub direct: Vec<String>,
    /// The one URL that can keep DashScope's dialect.
    dashscope: Option<Upstream>,
}

impl Models {
    /// Reads and divides the models of `settings`.
    pub fn of(settings: &Value) -> Self {
        let all = models(settings);
        let dashscope = dashscope_upstream(settings, &all);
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

/// Returns whether the settings have our MCP server or any route.
pub fn is_connected(settings: &Value) -> bool {
    has_our_server(settings) || !routes(settings).is_empty()
}

/// Returns the data folder that our MCP server is given.
pub fn data_dir(settings: &Value) -> Option<&str> {
    let dir = text_at(settings, &format!("{SERVER}/env/CAM_DATA_DIR"));
    dir.filter(|_| has_our_server(settings))
}

/// Returns every route in the settings.
pub fn routes(settings: &Value) -> Vec<Route> {
    url_pointers(settings)
        .iter()
        .filter_map(|pointer| route_at(settings, pointer))
        .collect()
}

/// Returns every route in the settings as it is written.
pub fn route_urls(settings: &Value) -> Vec<String> {
    url_pointers(settings)
        .iter()
        .filter_map(|pointer| text_at(settings, pointer))
        .filter(|url| Route::parse(url).is_some())
        .map(str::to_owned)
        .collect()
}

/// Returns the routes that [`connect`] wrote.
pub fn own_routes(settings: &Value) -> Vec<Route> {
    own_url_pointers(settings)
        .iter()
        .filter_map(|pointer| route_at(settings, pointer))
        .collect()
}

/// Returns the settings' text with a route of `link` in place of each of [`own_routes`].
pub fn reroute(text: &str, link: &Link) -> Result<String> {
    let settings = jsonc::parse(text)?;
    let mut text = text.to_owned();
    for pointer in own_url_pointers(&settings) {
        if let Some(old) = route_at(&settings, &pointer) {
            jsonc::set(&mut text, &pointer, &json!(link.route(&old.to_string())?))?;
        }
    }
    Ok(text)
}

/// Returns the ids of the models that are not on a route.
pub fn unrouted(settings: &Value) -> Vec<String> {
    let direct =
        |model: &Model| route_at(settings, &format!("{}/baseUrl", model.pointer)).is_none();
    models(settings)
        .into_iter()
        .filter(direct)
        .map(|model| model.id)
        .collect()
}

/// Returns the places of the base URLs that are not routes. A model's need not exist.
pub fn direct_url_pointers(settings: &Value) -> Vec<String> {
    let mut pointers: Vec<_> = models(settings)
        .into_iter()
        .map(|model| model.pointer + "/baseUrl")
        .collect();
    // This one has to stay equal to the selected model's.
    if text_at(settings, SELECTED_URL).is_some_and(|url| !url.is_empty()) {
        pointers.push(SELECTED_URL.to_owned());
    }
    pointers.retain(|pointer| route_at(settings, pointer).is_none());
    pointers
}

/// Returns the string at a JSON pointer.
pub fn text_at<'a>(settings: &'a Value, pointer: &str) -> Option<&'a str> {
    settings.pointer(pointer)?.as_str()
}

/// Returns whether one of the [`SIDE_MODELS`] is not known to be on a route.
pub fn has_direct_side_model(settings: &Value) -> bool {
    let models = models(settings);
    let unrouted = unrouted(settings);
    let is_routed = |selector: &str| {
        // A selector is an id, with a protocol before it or a base URL after it if need be.
        let name = selector.split('\0').next().unwrap_or_default();
        let is_named = |id: &String| name == id || name.ends_with(&format!(":{id}"));
        models.iter().any(|model| is_named(&model.id)) && !unrouted.iter().any(is_named)
    };
    SIDE_MODELS
        .iter()
        .filter_map(|key| settings[key].as_str())
        .flat_map(|selectors| selectors.split(','))
        .map(str::trim)
        .any(|selector| !selector.is_empty() && !is_routed(selector))
}

/// Returns the settings' text with our MCP server, our hook and a route for each model that can have one.
pub fn connect(text: &str, link: &Link, server: &Value) -> Result<String> {
    let settings = jsonc::parse(text)?;
    let models = Models::of(&settings);
    let selected = upstream_at(&settings, SELECTED_URL);
    let mut wanted = vec![
        (SERVER.to_owned(), server.clone()),
        (ALLOW_SESSION_ID.to_owned(), json!(true)),
    ];
    for model in &models.routable {
        let url = model.upstream.as_ref().and_then(Upstream::url);
        let route = json!(link.route(&url.unwrap_or_default())?);
        let pointer = &model.pointer;
        wanted.push((
            format!("{pointer}/{SESSION_HEADER}"),
            json!("${session_id}"),
        ));
        wanted.push((format!("{pointer}/baseUrl"), route.clone()));
        if model.upstream == selected {
            wanted.push((SELECTED_URL.to_owned(), route.clone()));
        }
        if model.upstream == models.dashscope {
            wanted.push((DASHSCOPE_PROXY.to_owned(), route));
        }
    }
    let is_unset = |pointer: &str| settings.pointer(pointer).is_none();
    // A model that bypasses `cam` still needs Qwen Code's own way of dropping images.
    if models.direct.is_empty() {
        wanted.extend(keep_images().filter(|(pointer, _)| is_unset(pointer)));
    } else if is_unset(NO_PRECONNECT) {
        wanted.push((NO_PRECONNECT.to_owned(), json!("1")));
    }
    if is_unset(NO_PROXY) {
        wanted.push((NO_PROXY.to_owned(), json!(LOOPBACK)));
    }

    let mut text = text.to_owned();
    for (pointer, value) in &wanted {
        if settings.pointer(pointer) != Some(value) {
            jsonc::set(&mut text, pointer, value)?;
        }
    }
    hook::add(&mut text, link)?;
    Ok(text)
}

/// Undoes [`connect`]. `original` is the settings before the install, which only tell what was the
/// user's own and how it was written.
pub fn disconnect(text: &str, original: &Value) -> Result<String> {
    let settings = jsonc::parse(text)?;
    let mut text = text.to_owned();
    if let Some(index) = hook::position(&settings) {
        withdraw(&mut text, &format!("{}/{index}", hook::LIST), original)?;
    }
    if !is_connected(&settings) {
        return Ok(text);
    }
    // The members that go back to their original value, or go away if they had none.
    let mut ours = Vec::new();
    if has_our_server(&settings) {
        ours.push(SERVER.to_owned());
    }
    for pointer in own_url_pointers(&settings) {
        let Some(Route { upstream, .. }) = route_at(&settings, &pointer) else {
            continue;
        };
        jsonc::set(
            &mut text,
            &pointer,
            &original_url(original, &pointer, &upstream),
        )?;
        if pointer == DASHSCOPE_PROXY && is_dashscope(&upstream) {
            ours.push(pointer);
        }
    }
    let added = keep_images().chain([
        (ALLOW_SESSION_ID.to_owned(), json!(true)),
        (NO_PROXY.to_owned(), json!(LOOPBACK)),
        (NO_PRECONNECT.to_owned(), json!("1")),
    ]);
    for (pointer, value) in added {
        // A value that the user has changed since is theirs.
        if settings.pointer(&pointer) == Some(&value) {
            ours.push(pointer);
        }
    }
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

/// Returns the URL of `upstream` as the user wrote it, at `pointer` or else anywhere in `original`.
fn original_url(original: &Value, pointer: &str, upstream: &Upstream) -> Value {
    let mut places = url_pointers(original);
    places.insert(0, pointer.to_owned());
    for place in &places {
        if route_at(original, place).is_none()
            && upstream_at(original, place).as_ref() == Some(upstream)
            && let Some(url) = original.pointer(place)
        {
            return url.clone();
        }
    }
    json!(upstream.url())
}

/// Chooses the one upstream that keeps DashScope's dialect: the user's own choice, or else the
/// selected model's, or else the first.
fn dashscope_upstream(settings: &Value, models: &[Model]) -> Option<Upstream> {
    if let Some(chosen) = upstream_at(settings, DASHSCOPE_PROXY) {
        return Some(chosen);
    }
    if let Some(selected) = upstream_at(settings, SELECTED_URL)
        && is_dashscope(&selected)
    {
        return Some(selected);
    }
    models
        .iter()
        .filter_map(|model| model.upstream.clone())
        .find(is_dashscope)
}

/// Removes a member or an element, and the containers around it that were made only to hold it.
fn withdraw(text: &mut String, pointer: &str, original: &Value) -> Result<()> {
    jsonc::remove(text, pointer)?;
    let parent = pointer.rsplit_once('/').map_or("", |(parent, _)| parent);
    let is_empty = |value: &Value| *value == json!({}) || *value == json!([]);
    let emptied = !parent.is_empty() && jsonc::parse(text)?.pointer(parent).is_some_and(is_empty);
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

/// Leaves out the routes that the user has pasted in. A model that [`connect`] has routed also has
/// our header, and the other settings only repeat such a model's route.
fn own_url_pointers(settings: &Value) -> Vec<String> {
    let has_header = |model: &Model| {
        let header = format!("{}/{SESSION_HEADER}", model.pointer);
        settings.pointer(&header).is_some()
    };
    let mut pointers: Vec<_> = models(settings)
        .into_iter()
        .filter(has_header)
        .map(|model| model.pointer + "/baseUrl")
        .collect();
    if has_our_server(settings) || !pointers.is_empty() {
        pointers.extend([SELECTED_URL, DASHSCOPE_PROXY].map(str::to_owned));
    }
    pointers
}

fn route_at(settings: &Value, pointer: &str) -> Option<Route> {
    Route::parse(text_at(settings, pointer)?)
}

fn upstream_at(settings: &Value, pointer: &str) -> Option<Upstream> {
    let url = text_at(settings, pointer)?;
    // Qwen Code expands variables in it, so where it leads is not known here.
    if url.contains('$') {
        return None;
    }
    Upstream::parse(url).ok()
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
