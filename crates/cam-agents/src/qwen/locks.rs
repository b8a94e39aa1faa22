//! Locks the models that bypass `cam` while Qwen Code has hidden images.
//!
//! Commands such as `/compress` send the history without asking any hook. So a reference to a
//! variable is put before each such model's base URL. Qwen Code keeps a reference that it cannot
//! resolve, which leaves the URL invalid. `cam run` reroutes every model, and sets the variable to
//! nothing, so there the URL is as the user wrote it.

use anyhow::Result;
use serde_json::json;

use super::settings;
use crate::jsonc;

/// The variable's name explains the lock to a user who opens the settings.
pub const VARIABLE: &str = "CAM_HAS_HIDDEN_IMAGES_USE_CAM_RUN_QWEN";

fn reference() -> String {
    format!("${{{VARIABLE}}}")
}

/// The other spelling of the reference marks a model that had no base URL of its own.
fn reference_without_url() -> String {
    format!("${VARIABLE}")
}

/// Returns the settings' text with every model locked that has no route.
pub fn lock(text: &str) -> Result<String> {
    let settings = jsonc::parse(text)?;
    let mut text = text.to_owned();
    for pointer in settings::direct_url_pointers(&settings) {
        let locked = match settings::text_at(&settings, &pointer) {
            Some(url) if url.contains(VARIABLE) => continue,
            Some(url) => reference() + url,
            None => reference_without_url(),
        };
        jsonc::set(&mut text, &pointer, &json!(locked))?;
    }
    Ok(text)
}

/// Undoes [`lock`]. Qwen Code may have saved a locked URL in other places too.
pub fn unlock(text: &str) -> Result<String> {
    if !text.contains(VARIABLE) {
        return Ok(text.to_owned());
    }
    let settings = jsonc::parse(text)?;
    let mut text = text.to_owned();
    for pointer in settings::direct_url_pointers(&settings) {
        if settings::text_at(&settings, &pointer) == Some(&reference_without_url()) {
            jsonc::remove(&mut text, &pointer)?;
        }
    }
    let text = text.replace(&reference(), "");
    Ok(text.replace(&reference_without_url(), ""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unlocking_gives_every_byte_back() {
        let text = r#"{ // mine
  "model": { "baseUrl": "https://api.deepseek.com" },
  "modelProviders": { "openai": [
    { "id": "special", "baseUrl": "https://api.deepseek.com" },
    { "id": "variable", "baseUrl": "$MINE" },
    { "id": "empty", "baseUrl": "" },
    { "id": "default" }
  ] }
}"#;
        let locked = lock(text).unwrap();
        assert_eq!(locked.matches(VARIABLE).count(), 5);
        assert_eq!(lock(&locked).unwrap(), locked);
        assert_eq!(unlock(&locked).unwrap(), text);
    }
}
