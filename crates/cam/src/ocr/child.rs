//! `cam worker ocr`, the child process that reads the text of images and PDFs for the engine.

use std::{
    fs,
    path::PathBuf,
    time::{Duration, Instant},
};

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
/// A scanned page is drawn within this size.
const MAX_PAGE_SIZE: (u32, u32) = (3000, 3000);
/// A page with fewer letters of its own may be a scan with a stamp or a page number.
const FEWEST_OWN_LETTERS: usize = 100;
/// A job takes on no further page after this long, so that a new screenshot never waits for a whole PDF.
const TIME_FOR_PAGES: Duration = Duration::from_secs(2);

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
        let Some((first, last)) = job.pages else {
            let rows = Scanlines::of_image(file, MAX_WIDTH).map_err(file_fault)?;
            return Ok(vec![recognize(reader, rows, 1)?]);
        };
        let start = Instant::now();
        let mut pages = vec![read_page(reader, file, first)?];
        for number in first + 1..=last {
            if start.elapsed() > TIME_FOR_PAGES {
                break;
            }
            match read_page(reader, file, number) {
                Ok(page) => pages.push(page),
                // The next job begins with this page, and reports it.
                Err(_) => break,
            }
        }
        Ok(pages)
    }
}

fn load([detector, recognizer]: &[PathBuf; 2]) -> Result<Reader, Fault> {
    let read = |path: &PathBuf| {
        fs::read(path).map_err(|error| Fault::Model(format!("{}: {error}", path.display()).into()))
    };
    Reader::new(read(detector)?, read(recognizer)?).map_err(|error| Fault::Model(of_model(error)))
}

/// Returns a page's own text, or what can be recognised on it if that is more.
fn read_page(reader: &mut Reader, pdf: &[u8], number: u32) -> Result<PageText, Fault> {
    let own = PageText {
        page: number,
        text: cam_media::pdf_text(pdf, &[number])
            .map_err(file_fault)?
            .concat(),
        ..PageText::default()
    };
    if count_letters(&own) >= FEWEST_OWN_LETTERS {
        return Ok(own);
    }
    let picture = cam_media::page_pixels(pdf, number, MAX_PAGE_SIZE).map_err(file_fault)?;
    let recognized = recognize(reader, picture.into(), number)?;
    if count_letters(&recognized) > count_letters(&own) {
        return Ok(recognized);
    }
    Ok(own)
}

fn count_letters(page: &PageText) -> usize {
    page.text
        .chars()
        .filter(|letter| letter.is_alphanumeric())
        .count()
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
