//! Gathers the submissions of many threads into the large batches that a device needs.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

use kosumi_net::{Evaluator, Inputs, Network, Outputs};
use kosumi_rules::Size;

use crate::cache::lock;

/// Threads that feed the device. One packs and uploads its batch while the other's runs.
const WORKERS: usize = 2;
/// Each size of batch is this many times the next. A device tunes its kernels for each.
const SIZE_RATIO: usize = 4;

/// A network on a device, behind a queue. A full batch goes at once, and a smaller one only when
/// the device has nothing else to do.
pub struct Batcher(Arc<Workers>);

/// The threads that feed the device. They end when the batcher and its last evaluator are gone.
struct Workers {
    shared: Arc<Shared>,
    threads: Vec<JoinHandle<()>>,
}

struct Shared {
    queue: Mutex<Queue>,
    changed: Condvar,
    largest: usize,
    /// Whether batches are padded to a few sizes.
    pads: bool,
    /// An evaluator of the device that runs nothing, and answers questions about its net.
    idle: Mutex<Box<dyn Evaluator>>,
}

#[derive(Default)]
struct Queue {
    submissions: VecDeque<Submission>,
    /// The number of batches that are on the device.
    running: usize,
    is_closed: bool,
}

struct Submission {
    inputs: Inputs,
    reply: Sender<Outputs>,
}

impl Batcher {
    /// Feeds the `device` batches of `largest` positions, or of a quarter of that, a sixteenth and
    /// so on. They are padded with boards whose inputs are all zero.
    pub fn new(device: &dyn Network, largest: usize) -> Batcher {
        Batcher::start(device, largest, true)
    }

    /// Feeds the `device` batches of any size, which exceed `largest` only if one submission does.
    pub fn without_padding(device: &dyn Network, largest: usize) -> Batcher {
        Batcher::start(device, largest, false)
    }

    fn start(device: &dyn Network, largest: usize, pads: bool) -> Batcher {
        let shared = Arc::new(Shared {
            queue: Mutex::default(),
            changed: Condvar::new(),
            largest: largest.max(1),
            pads,
            idle: Mutex::new(device.evaluator()),
        });
        let worker = |_| {
            let worker = Worker(shared.clone());
            let evaluator = device.evaluator();
            thread::spawn(move || worker.serve(evaluator))
        };
        let threads = (0..WORKERS).map(worker).collect();
        Batcher(Arc::new(Workers { shared, threads }))
    }
}

impl Network for Batcher {
    fn evaluator(&self) -> Box<dyn Evaluator> {
        Box::new(Client { workers: self.0.clone(), replies: VecDeque::new() })
    }

    fn device_batch(&self) -> Option<usize> {
        Some(self.0.shared.largest)
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.shared.close();
        self.threads.drain(..).for_each(|thread| _ = thread.join());
    }
}

impl Shared {
    fn close(&self) {
        *lock(&self.queue) = Queue { running: WORKERS, is_closed: true, ..Queue::default() };
        self.changed.notify_all();
    }

    /// Waits for the submissions of the next batch, unless the queue is closed first.
    fn next(&self) -> Option<Vec<Submission>> {
        let mut queue = lock(&self.queue);
        while !queue.is_closed {
            if let Some(size) = queue.due(self.largest) {
                queue.running += 1;
                return Some(queue.take(size, self.largest));
            }
            queue = self.changed.wait(queue).unwrap_or_else(PoisonError::into_inner);
        }
        None
    }

    fn padded(&self, len: usize) -> usize {
        let sizes = std::iter::successors(Some(self.largest), |size| Some(size / SIZE_RATIO));
        let fitting = sizes.take_while(|&size| size >= len.max(1)).last();
        fitting.unwrap_or(len.next_multiple_of(self.largest))
    }
}

impl Queue {
    /// The board of a batch that should go now.
    fn due(&self, largest: usize) -> Option<Size> {
        let mut waiting = Vec::<(Size, usize)>::new();
        for Submission { inputs, .. } in &self.submissions {
            match waiting.iter_mut().find(|(size, _)| *size == inputs.size()) {
                Some((_, count)) => *count += inputs.len(),
                None => waiting.push((inputs.size(), inputs.len())),
            }
        }
        let full = waiting.iter().find(|(_, count)| *count >= largest);
        full.or(waiting.first().filter(|_| self.running == 0)).map(|&(size, _)| size)
    }

    /// The oldest submissions on this board that fit together, and at least one.
    fn take(&mut self, size: Size, largest: usize) -> Vec<Submission> {
        let mut taken = Vec::new();
        let mut len = 0;
        for submission in std::mem::take(&mut self.submissions) {
            if submission.inputs.size() == size
                && (len == 0 || len + submission.inputs.len() <= largest)
            {
                len += submission.inputs.len();
                taken.push(submission);
            } else {
                self.submissions.push_back(submission);
            }
        }
        taken
    }
}

/// One thread that feeds the device. If the device panics, it closes the queue as it is dropped, so
/// that no other thread waits for ever.
struct Worker(Arc<Shared>);

impl Drop for Worker {
    fn drop(&mut self) {
        self.0.close();
    }
}

impl Worker {
    fn serve(&self, mut evaluator: Box<dyn Evaluator>) {
        let mut inputs = Inputs::new(Size::NINE);
        let mut outputs = Outputs::default();
        while let Some(submissions) = self.0.next() {
            inputs.reset(submissions[0].inputs.size());
            submissions.iter().for_each(|submission| inputs.append(&submission.inputs));
            if self.0.pads {
                inputs.pad_to(self.0.padded(inputs.len()));
            }
            evaluator.submit(&inputs);
            evaluator.collect(&mut outputs);
            let mut start = 0;
            for Submission { inputs, reply } in submissions {
                _ = reply.send(outputs.part(start..start + inputs.len()));
                start += inputs.len();
            }
            lock(&self.0.queue).running -= 1;
        }
    }
}

/// The evaluator of one searching thread, which puts its inputs in the queue.
struct Client {
    workers: Arc<Workers>,
    replies: VecDeque<Receiver<Outputs>>,
}

impl Evaluator for Client {
    fn submit(&mut self, inputs: &Inputs) {
        let shared = &self.workers.shared;
        let (reply, receiver) = mpsc::channel();
        let submission = Submission { inputs: inputs.clone(), reply };
        self.replies.push_back(receiver);
        let mut queue = lock(&shared.queue);
        if !queue.is_closed {
            queue.submissions.push_back(submission);
        }
        if queue.due(shared.largest).is_some() {
            shared.changed.notify_all();
        }
    }

    fn collect(&mut self, into: &mut Outputs) {
        let reply = self.replies.pop_front().expect("a batch was submitted");
        *into = reply.recv().expect("the device has failed");
    }

    fn is_self_taught(&self, size: Size) -> bool {
        lock(&self.workers.shared.idle).is_self_taught(size)
    }
}
