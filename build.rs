//! Fingerprints the source, so that changed code never meets an old cache entry.

use std::error::Error;
use std::path::Path;
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    let mut hasher = blake3::Hasher::new();
    for root in ["src", "Cargo.toml", "Cargo.lock"].into_iter().filter(|root| Path::new(root).exists()) {
        println!("cargo::rerun-if-changed={root}");
        for entry in walkdir::WalkDir::new(root).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() {
                hasher.update(blake3::hash(&std::fs::read(entry.path())?).as_bytes());
            }
        }
    }
    hasher.update(&Command::new(std::env::var("RUSTC")?).arg("--version").output()?.stdout);
    println!("cargo::rustc-env=RUNEXP_BUILD={}", &hasher.finalize().to_hex()[..16]);
    Ok(())
}
