//! The `runexp` command.

mod cli;

/// Reuses large freed blocks instead of faulting their pages in again, and aligns them for SIMD.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // mimalloc's `no_thp` turns huge pages off for the whole process, even where runexp asks for them.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(false);
    cli::main()
}
