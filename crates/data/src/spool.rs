//! Any number of records, dealt into parts that wait in a temporary file.
//!
//! Only their bare moves are kept, compressed, so the file is about as small as an archive of them.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use kosumi_replay::part_of;

use crate::example::Example;

/// The records that wait in memory go to the file once they fill this many bytes.
const MAX_WAITING_BYTES: usize = 8 << 20;
const COMPRESSION_LEVEL: i32 = 1;

pub(crate) struct Spool {
    /// The file has no name, so it is gone when the process is.
    file: File,
    /// For each part, where its blocks are in the file.
    blocks: Vec<Vec<Range<u64>>>,
    /// For each part, the SGF that is not in the file yet.
    waiting: Vec<String>,
    waiting_bytes: usize,
}

impl Spool {
    pub fn new(parts: usize) -> io::Result<Spool> {
        Ok(Spool {
            file: tempfile::tempfile()?,
            blocks: vec![Vec::new(); parts],
            waiting: vec![String::new(); parts],
            waiting_bytes: 0,
        })
    }

    /// Adds an `example` to the part that its id falls in, so that copies of a game meet.
    pub fn add(&mut self, example: &Example) -> io::Result<()> {
        let text = example.record.to_bare_tree().to_string();
        self.waiting[part_of(example.id, self.blocks.len())] += &text;
        self.waiting_bytes += text.len();
        if self.waiting_bytes >= MAX_WAITING_BYTES { self.flush() } else { Ok(()) }
    }

    /// Writes out the records that wait.
    pub fn flush(&mut self) -> io::Result<()> {
        let mut start = self.file.seek(SeekFrom::End(0))?;
        for (text, blocks) in self.waiting.iter_mut().zip(&mut self.blocks) {
            if !text.is_empty() {
                let block = zstd::encode_all(std::mem::take(text).as_bytes(), COMPRESSION_LEVEL)?;
                self.file.write_all(&block)?;
                let end = start + block.len() as u64;
                blocks.push(start..end);
                start = end;
            }
        }
        self.waiting_bytes = 0;
        Ok(())
    }

    /// The examples of the part with this `index`, as far as they have been flushed.
    pub fn part(&mut self, index: usize) -> io::Result<Vec<Example>> {
        let mut examples = Vec::new();
        for block in &self.blocks[index] {
            self.file.seek(SeekFrom::Start(block.start))?;
            let text = zstd::decode_all((&self.file).take(block.end - block.start))?;
            for record in kosumi_sgf::read(&text).map_err(io::Error::other)? {
                examples.push(Example::new(record).map_err(io::Error::other)?);
            }
        }
        Ok(examples)
    }
}
