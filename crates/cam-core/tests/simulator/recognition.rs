//! Stands in for the child process that reads the text in pictures.

use cam_api::PageText;

use crate::{machine::Machine, picture::Picture};

const MODEL_VERSION: u32 = 1;

impl Machine {
    /// Stores a picture's text, as the backlog does once it has come to that picture.
    pub fn recognize(&self, picture: Picture, text: &str) {
        let database = &self.database.sqlite;
        let digest = picture.digest();
        let pages = [PageText {
            page: 1,
            text: text.to_owned(),
            ..PageText::default()
        }];
        database.write(|rows| rows.turn_recognition_on()).unwrap();
        database
            .write(|rows| rows.save_page_texts(digest, MODEL_VERSION, &pages))
            .unwrap();
        database.publish_text(digest, MODEL_VERSION).unwrap();
    }

    /// Makes a picture's text ready for a request that waits for it.
    pub fn recognize_on_demand(&self, picture: Picture, text: &str) {
        let mut texts = self.disk.texts.borrow_mut();
        texts.insert(picture.digest(), text.to_owned());
    }
}
