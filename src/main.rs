//! The `runexp` command.

mod cli;

/// Reuses large freed blocks instead of faulting their pages in again, and aligns them for SIMD.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
