//! `cam worker ocr`, the child process that reads the text of images and scanned pages for the engine.

use std::{fs, path::PathBuf};

use cam_api::{PageText, Phrase};
use cam_core::phrase;
use cam_engine::{
    cause_of,
    ocr::{Fault, Job, Outcome},
};
use cam_media::Scanlines;
use cam_ocr::{Line, Reader};

/// A wider image is shrunk to this, which bounds the reader's memory.
const MAX_WIDTH: u32 = 4096;

/// Does the engine's jobs until it lets go.
pub fn serve() -> ! {
    let mut child = Child::default();
    cam_worker::serve(|job: Job, file| (child.perform(&job, &file), Vec::new()))
}

/// What is kept from one job to the next.
#[derive(Default)]
struct Child {
    reader: Option<Reader>,
}

impl Child {
    fn perform(&mut self, job: &Job, file: &[u8]) -> Outcome {
        let reader = match &mut self.reader {
            Some(reader) => reader,
            empty => empty.insert(load(&job.model)?),
        };
        let rows = Scanlines::of_image(file, MAX_WIDTH).map_err(file_fault)?;
        recognize(reader, rows, job.page)
    }
}

fn load([detector, recognizer]: &[PathBuf; 2]) -> Result<Reader, Fault> {
    let read = |path: &PathBuf| {
        fs::read(path).map_err(|error| Fault::Model(format!("{}: {error}", path.display()).into()))
    };
    Reader::new(read(detector)?, read(recognizer)?).map_err(|error| Fault::Model(of_model(error)))
}

fn recognize(reader: &mut Reader, rows: Scanlines<'_>, page: u32) -> Result<PageText, Fault> {
    let scale = f64::from(rows.full_size.0) / f64::from(rows.size.0);
    let mut reading = reader.begin(rows.size.0);
    let mut outcome = Ok(());
    rows.for_each(|row| {
        if outcome.is_ok() {
            outcome = reading.push_row(row);
        }
    })
    .map_err(file_fault)?;
    let lines = outcome
        .and_then(|()| reading.finish())
        .map_err(reading_fault)?;
    Ok(page_text(page, &lines, scale))
}

/// `scale` leads from the pixels that were read to those of the original.
fn page_text(page: u32, lines: &[Line], scale: f64) -> PageText {
    let mut texts = Vec::new();
    let mut regions = Vec::new();
    for line in lines {
        if line.starts_paragraph && !texts.is_empty() {
            texts.push("");
            regions.push([0; 4]);
        }
        texts.push(&line.text);
        regions.push(
            line.region
                .map(|length| (f64::from(length) * scale).round() as u32),
        );
    }
    PageText {
        page,
        text: texts.join("\n"),
        regions,
        failure: None,
    }
}

fn file_fault(error: cam_media::Error) -> Fault {
    Fault::File(cause_of(&error))
}

fn reading_fault(error: cam_ocr::Error) -> Fault {
    Fault::File(of_model(error))
}

fn of_model(error: cam_ocr::Error) -> Phrase {
    match error {
        cam_ocr::Error::Load(cause) => phrase!("ocr-model-unloadable", cause = cause),
        cam_ocr::Error::Run(cause) => phrase!("ocr-model-failed", cause = cause),
    }
}
