//! The rules by which a provider refuses requests.

use std::rc::Rc;

use super::Received;
use crate::picture::Encoding;

/// A provider's error.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refusal {
    /// The HTTP status.
    pub status: u16,
    /// The body.
    pub error: String,
}

/// Returns the provider's error for a request, if it has one.
pub type RefusalRule = Rc<dyn Fn(&Received) -> Option<Refusal>>;

/// Returns a rule that refuses, always in the same words, the requests that `is_refused` picks.
pub fn refuse_if(
    status: u16,
    error: &str,
    is_refused: impl Fn(&Received) -> bool + 'static,
) -> RefusalRule {
    let refusal = Refusal {
        status,
        error: error.to_owned(),
    };
    Rc::new(move |request| is_refused(request).then(|| refusal.clone()))
}

/// Refuses more images than `limit`, and states the limit.
pub fn max_images(limit: usize) -> RefusalRule {
    let error = format!("At most {limit} images may be provided in one request.");
    refuse_if(400, &error, move |request| request.files().len() > limit)
}

/// Refuses every image.
pub fn no_images() -> RefusalRule {
    let error = "This model does not support images.";
    refuse_if(400, error, |request| !request.files().is_empty())
}

/// Refuses a body of more than `limit` bytes, as a gateway does: without stating the limit.
pub fn max_bytes(limit: u64) -> RefusalRule {
    refuse_if(413, "<html>", move |request| request.size > limit)
}

/// Refuses an image with a longer edge than `limit`, and states the limit.
pub fn max_edge(limit: u32) -> RefusalRule {
    let error = format!("The image dimensions exceed the maximum of {limit} pixels.");
    refuse_if(400, &error, move |request| {
        let files = request.files();
        files.iter().any(|file| file.width.max(file.height) > limit)
    })
}

/// Cannot read one picture, in any encoding.
pub fn unreadable(subject: u32) -> RefusalRule {
    refuse_if(400, "Could not process image.", move |request| {
        request.subjects().contains(&subject)
    })
}

/// Cannot read one picture until it has been encoded again.
pub fn unreadable_original(subject: u32) -> RefusalRule {
    refuse_if(400, "Could not process image.", move |request| {
        let mut files = request.files().into_iter();
        files.any(|file| file.subject == subject && file.encoding != Encoding::Copy)
    })
}

/// Refuses a privileged message in the middle of the history.
pub fn no_late_system_messages() -> RefusalRule {
    refuse_if(400, "Unexpected role \"system\".", |request| {
        let mut later = request
            .blocks
            .iter()
            .filter(|block| block.message > Some(0));
        later.any(|block| block.role == "system" || block.role == "developer")
    })
}

/// Does not know OpenAI's cache breakpoints.
pub fn no_breakpoints() -> RefusalRule {
    let error = "Unknown parameter: 'prompt_cache_breakpoint'.";
    refuse_if(400, error, |request| {
        request.body.contains("prompt_cache_breakpoint")
    })
}

/// Does not know the setting that drops voided thinking.
pub fn no_thinking_control() -> RefusalRule {
    let error = "thinking.block_binding: Extra inputs are not permitted";
    refuse_if(400, error, |request| request.drops_voided_thinking)
}
