//! Shrinks a picture as its rows arrive, holding only the few output rows under the filter.
//!
//! The libraries that resize need the whole frame, which is 100 MB for one long page capture. The filter is
//! Catmull-Rom: sharp enough for text, and plain arithmetic, so that every machine gives the same pixels.

use std::collections::VecDeque;

pub struct Resampler {
    columns: Vec<Window>,
    rows: Vec<Window>,
    /// Sums for the output rows from `finished` on: full width, with colour multiplied by alpha.
    sums: VecDeque<Vec<[f32; 4]>>,
    finished: usize,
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
        // Weighing by alpha keeps the colour of invisible pixels from bleeding into visible ones.
        self.input.clear();
        self.input.extend(
            row.as_chunks::<4>()
                .0
                .iter()
                .map(|&[red, green, blue, alpha]| {
                    [red, green, blue, 1]
                        .map(|channel| f32::from(u16::from(channel) * u16::from(alpha)))
                }),
        );

        let open = self.rows[self.finished..]
            .iter()
            .take_while(|window| window.start <= self.arrived);
        for (index, window) in open.enumerate() {
            if index == self.sums.len() {
                self.sums.push_back(vec![[0.0; 4]; self.input.len()]);
            }
            let weight = window.weights[self.arrived - window.start];
            for (sum, value) in self.sums[index]
                .as_flattened_mut()
                .iter_mut()
                .zip(self.input.as_flattened())
            {
                *sum += value * weight;
            }
        }
        self.arrived += 1;

        while self
            .rows
            .get(self.finished)
            .is_some_and(|window| window.start + window.weights.len() == self.arrived)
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
}

impl Window {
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
