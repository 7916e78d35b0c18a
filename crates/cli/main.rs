//! The `kosumi` program.

#[cfg(test)]
mod reference;

use std::process::ExitCode;

/// Training frees and allocates megabytes at every step, which the system's allocator would hand
/// back to the kernel and fault in again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    kosumi::main(std::env::args_os()).into()
}
