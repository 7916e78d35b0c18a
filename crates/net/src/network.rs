//! The traits of whatever turns inputs into outputs.

use kosumi_rules::{Game, Size, Symmetry};

use crate::evaluation::Evaluation;
use crate::features::Encoder;
use crate::inputs::Inputs;
use crate::outputs::Outputs;
use crate::query::Query;

/// A network that threads share. Each asks it for an [`Evaluator`] of its own.
pub trait Network: Send + Sync {
    /// A new evaluator, with its own working memory.
    fn evaluator(&self) -> Box<dyn Evaluator>;

    /// The number of positions that make a full batch, if its evaluators share a device.
    fn device_batch(&self) -> Option<usize> {
        None
    }

    /// Whether it has broken down, so that its outputs mean nothing and no work that used them may be
    /// kept. It says so before it gives the first such output.
    fn has_failed(&self) -> bool {
        false
    }
}

/// Runs a network on batches. The work is split in two calls, so that a device can run one batch
/// while the caller gathers the next.
pub trait Evaluator: Send {
    /// Starts on a batch, which must not be empty.
    fn submit(&mut self, inputs: &Inputs);

    /// Waits for the oldest batch that has not been collected, and puts it `into` a reusable buffer.
    ///
    /// # Panics
    /// If every batch has been collected.
    fn collect(&mut self, into: &mut Outputs);

    /// Whether boards of this size go to a [self-taught](crate::Provenance::is_self_taught) net. One
    /// of unknown origin counts as such.
    fn is_self_taught(&self, _size: Size) -> bool {
        true
    }
}

/// Evaluates a batch of `inputs`, which must not be empty.
pub fn evaluate_batch(evaluator: &mut dyn Evaluator, inputs: &Inputs) -> Outputs {
    let mut outputs = Outputs::default();
    evaluator.submit(inputs);
    evaluator.collect(&mut outputs);
    outputs
}

/// Evaluates one position, ownership included, turned by a `symmetry` that keeps its shape.
pub fn evaluate(evaluator: &mut dyn Evaluator, game: &Game, symmetry: Symmetry) -> Evaluation {
    let query = Query::new(game);
    let mut inputs = Inputs::new(game.size());
    inputs.push(Encoder::remembering(1).encode(game, &query), symmetry);
    let outputs = evaluate_batch(evaluator, &inputs);
    let mut evaluation = Evaluation::default();
    query.read(&outputs, 0, symmetry, true, &mut evaluation);
    evaluation
}
