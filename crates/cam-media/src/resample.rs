//! Shrinks a picture as its rows arrive, holding only the few output rows under the filter.
//!
//! The libraries that resize need the whole frame, which is 100 MB for one long page capture. The filter is
//! Catmull-Rom: sharp enough for text, and plain arithmetic, so that every machine gives the same pixels.

use std::collections::VecDeque;

/// Scales one picture, whose rows it is given from the top.
pub struct Resampler {
    /// The window of each output column.
    columns: Vec<Window>,
    /// The window of each output row.
    rows: Vec<Window>,
    /// The sums for the output rows from `finished` on. They have the input's width, and colour multiplied by alpha.
    sums: VecDeque<Vec<[f32; 4]>>,
    /// The number of output rows that have been handed over.
    finished: usize,
    /// The number of input rows that have been taken.
    arrived: usize,
    input: Vec<[f32; 4]>,
    output: Vec<[u8; 4]>,
}

/// The input positions that make one output position.
struct Window {
    start: usize,
    weights: Vec<f32>,
}

impl Resampler {
    /// Creates a resampler between two sizes, each a width and a height.
    pub fn new(from: (u32, u32), to: (u32, u32)) -> Self {
        Self {
            columns: windows(from.0, to.0),
            rows: windows(from.1, to.1),
            sums: VecDeque::new(),
            finished: 0,
            arrived: 0,
            input: Vec::new(),
            output: Vec::new(),
        }
    }

    /// Takes the next RGBA row, and hands over the output rows that it completes.
    pub fn push(&mut self, row: &[u8], mut take: impl FnMut(&[u8])) {
        self.input.clear();
        self.input.extend(row.as_chunks().0.iter().map(premultiply));
        self.add_input_to_sums();
        self.arrived += 1;

        while let Some(window) = self.rows.get(self.finished)
            && window.end() == self.arrived
        {
            let sums = self
                .sums
                .pop_front()
                .expect("a row is opened before it is finished");
            self.output.clear();
            self.output
                .extend(self.columns.iter().map(|window| window.blend(&sums)));
            take(self.output.as_flattened());
            self.finished += 1;
        }
    }

    /// Adds the latest input row to each output row whose window covers it.
    fn add_input_to_sums(&mut self) {
        for (index, window) in self.rows[self.finished..].iter().enumerate() {
            if window.start > self.arrived {
                break;
            }
            if index == self.sums.len() {
                self.sums.push_back(vec![[0.0; 4]; self.input.len()]);
            }
            let weight = window.weights[self.arrived - window.start];
            let sums = self.sums[index].as_flattened_mut();
            for (sum, value) in sums.iter_mut().zip(self.input.as_flattened()) {
                *sum += value * weight;
            }
        }
    }
}

/// Weighing by alpha keeps the colour of invisible pixels from bleeding into visible ones.
fn premultiply(&[red, green, blue, alpha]: &[u8; 4]) -> [f32; 4] {
    [red, green, blue, 1].map(|channel| f32::from(u16::from(channel) * u16::from(alpha)))
}

impl Window {
    fn end(&self) -> usize {
        self.start + self.weights.len()
    }

    /// Filters a premultiplied row into one output pixel, which is not premultiplied.
    fn blend(&self, row: &[[f32; 4]]) -> [u8; 4] {
        let mut sum = [0.0; 4];
        for (pixel, weight) in row[self.start..].iter().zip(&self.weights) {
            sum = std::array::from_fn(|channel| sum[channel] + pixel[channel] * weight);
        }
        let [red, green, blue, alpha] = sum;
        if alpha < 0.5 {
            return [0; 4];
        }
        [red / alpha, green / alpha, blue / alpha, alpha].map(|channel| (channel + 0.5) as u8)
    }
}

/// Returns the window of each output position along one axis.
fn windows(from: u32, to: u32) -> Vec<Window> {
    let step = f64::from(from) / f64::from(to);
    let spread = step.max(1.0);
    let window = |position: u32| {
        let centre = (f64::from(position) + 0.5) * step;
        let start = (centre - 2.0 * spread + 0.5) as usize;
        let end = ((centre + 2.0 * spread + 0.5) as usize).min(from as usize);
        let weights =
            (start..end).map(|input| catmull_rom((input as f64 + 0.5 - centre).abs() / spread));
        let total: f64 = weights.clone().sum();
        Window {
            start,
            weights: weights.map(|weight| (weight / total) as f32).collect(),
        }
    };
    (0..to).map(window).collect()
}

fn catmull_rom(distance: f64) -> f64 {
    match distance {
        ..1.0 => (1.5 * distance - 2.5) * distance * distance + 1.0,
        1.0..2.0 => ((-0.5 * distance + 2.5) * distance - 4.0) * distance + 2.0,
        _ => 0.0,
    }
}
