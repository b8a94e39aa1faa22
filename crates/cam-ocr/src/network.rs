//! Runs an ONNX network on a bitmap. This is the only module that knows rten.

use std::sync::Arc;

use rten::{Model, ModelOptions, RunOptions, ThreadPool, Value, op_registry};

use crate::{Error, Result, bitmap::Bitmap};

/// One of the two networks.
pub struct Network {
    model: Model,
    thread: Arc<ThreadPool>,
}

impl Network {
    /// Loads a network from the bytes of its file.
    pub fn load(file: Vec<u8>) -> Result<Self> {
        // The operators that are not named here stay out of the binary.
        #[rustfmt::skip]
        let operators = op_registry!(
            Add, AveragePool, BatchNormalization, Concat, Conv, ConvTranspose, Div, Erf, GlobalAveragePool,
            HardSigmoid, Identity, MatMul, MaxPool, Mul, Pow, ReduceMean, Relu, Reshape, Resize, Shape, Sigmoid,
            Slice, Softmax, Sqrt, Squeeze, Sub, Transpose, Unsqueeze
        );
        let mut options = ModelOptions::with_ops(operators);
        options.prepack_weights(true);
        let model = options
            .load(file)
            .map_err(|error| Error::Load(error.to_string()))?;
        Ok(Self {
            model,
            thread: Arc::new(ThreadPool::with_num_threads(1)),
        })
    }

    /// Returns a text from the file's metadata.
    pub fn metadata(&self, name: &str) -> Option<&str> {
        self.model.metadata().get(name)
    }

    /// Runs the network on a bitmap whose last column and row are repeated up to this size. Returns its output, flat.
    pub fn run(&self, bitmap: &Bitmap, width: usize, height: usize) -> Result<Vec<f32>> {
        let mut planes = Vec::with_capacity(3 * width * height);
        // The networks were trained on blue, green and red, each from -1 to 1.
        for channel in [2, 1, 0] {
            for y in 0..height {
                let values = (0..width).map(|x| bitmap.nearest(x, y)[channel]);
                planes.extend(values.map(|value| f32::from(value) / 127.5 - 1.0));
            }
        }
        let input = Value::from_shape([1, 3, height, width], planes).map_err(failed)?;
        let options = RunOptions::default().with_thread_pool(Some(self.thread.clone()));
        let output = self
            .model
            .run_one(input.into(), Some(options))
            .map_err(failed)?;
        match output {
            Value::FloatTensor(tensor) => Ok(tensor.into_data()),
            _ => Err(failed("its output has the wrong type")),
        }
    }
}

fn failed(cause: impl ToString) -> Error {
    Error::Run(cause.to_string())
}
