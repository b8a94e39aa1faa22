//! Puts the phrases of an answer into the language of whoever has asked.

use cam_api::{Answer, Phrase};
use cam_host::text::translate;

pub(super) fn translate_answer(answer: &mut Answer) {
    for phrase in phrases_in(answer) {
        *phrase = Phrase::Verbatim(translate(phrase));
    }
}

fn phrases_in(answer: &mut Answer) -> Vec<&mut Phrase> {
    let mut phrases = Vec::new();
    match answer {
        Answer::Detail(detail) => {
            phrases.extend(detail.notices.iter_mut().map(|notice| &mut notice.detail));
        }
        Answer::Log(entries) => {
            for entry in entries {
                phrases.extend(&mut entry.error);
                phrases.extend(&mut entry.bypass_cause);
                for attempt in &mut entry.attempts {
                    phrases.extend(&mut attempt.error);
                }
            }
        }
        Answer::Import(progress) => phrases.extend(&mut progress.failure),
        Answer::Ocr(state) => phrases.extend(&mut state.problem),
        Answer::Text(pages) => phrases.extend(pages.iter_mut().flat_map(|page| &mut page.failure)),
        _ => {}
    }
    phrases
}
