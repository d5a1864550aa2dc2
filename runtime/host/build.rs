//! Rebuilds an optimised binary when a file is added to the embedded TypeScript.

fn main() {
    // A debug build reads the folder at run time, so an edit there needs no rebuild.
    let embeds = std::env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_none();
    println!("cargo::rerun-if-changed={}", if embeds { "../js/src" } else { "build.rs" });
}
