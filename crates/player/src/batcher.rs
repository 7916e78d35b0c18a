//! Gathers the requests of many threads into the large batches that a device needs.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

use kosumi_net::{Evaluator, Inputs, Network, Outputs};
use kosumi_rules::Size;

use crate::cache::lock;

/// Threads that feed the device. One packs and uploads its batch while the other's runs.
const LANES: usize = 2;
/// Each size of batch is this many times the next. A device tunes its kernels for each.
const STEP: usize = 4;

/// A network on a device, behind a queue. A full batch goes at once, and a smaller one only when
/// the device has nothing else to do.
pub struct Batcher(Arc<Lanes>);

/// They end when the batcher and its last evaluator are gone.
struct Lanes {
    shared: Arc<Shared>,
    threads: Vec<JoinHandle<()>>,
}

struct Shared {
    queue: Mutex<Queue>,
    changed: Condvar,
    largest: usize,
}

#[derive(Default)]
struct Queue {
    requests: VecDeque<Request>,
    running: usize,
    is_closed: bool,
}

struct Request {
    inputs: Inputs,
    reply: Sender<Outputs>,
}

impl Batcher {
    /// Feeds the `device` batches of `largest` positions, or of a quarter of that, a sixteenth and
    /// so on. They are padded with boards whose inputs are all zero.
    pub fn new(device: &dyn Network, largest: usize) -> Batcher {
        let (queue, changed) = Default::default();
        let shared = Arc::new(Shared { queue, changed, largest: largest.max(1) });
        let lane = |_| {
            let (lane, evaluator) = (Lane(shared.clone()), device.evaluator());
            thread::spawn(move || lane.serve(evaluator))
        };
        let threads = (0..LANES).map(lane).collect();
        Batcher(Arc::new(Lanes { shared, threads }))
    }
}

impl Network for Batcher {
    fn evaluator(&self) -> Box<dyn Evaluator> {
        Box::new(Client { lanes: self.0.clone(), replies: VecDeque::new() })
    }

    fn device_batch(&self) -> Option<usize> {
        Some(self.0.shared.largest)
    }
}

impl Drop for Lanes {
    fn drop(&mut self) {
        self.shared.close();
        self.threads.drain(..).for_each(|thread| _ = thread.join());
    }
}

impl Shared {
    fn close(&self) {
        *lock(&self.queue) = Queue { running: LANES, is_closed: true, ..Queue::default() };
        self.changed.notify_all();
    }

    /// Waits for the requests of the next batch, unless the queue is closed first.
    fn next(&self) -> Option<Vec<Request>> {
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
        let sizes = std::iter::successors(Some(self.largest), |size| Some(size / STEP));
        let fitting = sizes.take_while(|&size| size >= len.max(1)).last();
        fitting.unwrap_or(len.next_multiple_of(self.largest))
    }
}

impl Queue {
    /// The board of a batch that should go now.
    fn due(&self, largest: usize) -> Option<Size> {
        let mut waiting = Vec::<(Size, usize)>::new();
        for Request { inputs, .. } in &self.requests {
            match waiting.iter_mut().find(|(size, _)| *size == inputs.size()) {
                Some((_, count)) => *count += inputs.len(),
                None => waiting.push((inputs.size(), inputs.len())),
            }
        }
        let full = waiting.iter().find(|(_, count)| *count >= largest);
        full.or(waiting.first().filter(|_| self.running == 0)).map(|&(size, _)| size)
    }

    /// The oldest requests on this board that fit together, and at least one.
    fn take(&mut self, size: Size, largest: usize) -> Vec<Request> {
        let (mut taken, mut len) = (Vec::new(), 0);
        for request in std::mem::take(&mut self.requests) {
            if request.inputs.size() == size && (len == 0 || len + request.inputs.len() <= largest)
            {
                len += request.inputs.len();
                taken.push(request);
            } else {
                self.requests.push_back(request);
            }
        }
        taken
    }
}

/// If the device panics, this closes the queue, so that no thread waits for ever.
struct Lane(Arc<Shared>);

impl Drop for Lane {
    fn drop(&mut self) {
        self.0.close();
    }
}

impl Lane {
    fn serve(&self, mut evaluator: Box<dyn Evaluator>) {
        let (mut inputs, mut outputs) = (Inputs::new(Size::NINE), Outputs::default());
        while let Some(requests) = self.0.next() {
            inputs.reset(requests[0].inputs.size());
            requests.iter().for_each(|request| inputs.append(&request.inputs));
            inputs.pad_to(self.0.padded(inputs.len()));
            evaluator.submit(&inputs);
            evaluator.collect(&mut outputs);
            let mut start = 0;
            for Request { inputs, reply } in requests {
                _ = reply.send(outputs.part(start..start + inputs.len()));
                start += inputs.len();
            }
            lock(&self.0.queue).running -= 1;
        }
    }
}

struct Client {
    lanes: Arc<Lanes>,
    replies: VecDeque<Receiver<Outputs>>,
}

impl Evaluator for Client {
    fn submit(&mut self, inputs: &Inputs) {
        let (shared, (reply, receiver)) = (&self.lanes.shared, mpsc::channel());
        let request = Request { inputs: inputs.clone(), reply };
        self.replies.push_back(receiver);
        let mut queue = lock(&shared.queue);
        if !queue.is_closed {
            queue.requests.push_back(request);
        }
        if queue.due(shared.largest).is_some() {
            shared.changed.notify_all();
        }
    }

    fn collect(&mut self, into: &mut Outputs) {
        let reply = self.replies.pop_front().expect("a batch was submitted");
        *into = reply.recv().expect("the device has failed");
    }
}
