//! With Z3 linked, has the binary look for its library in its own folder.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var_os("CARGO_FEATURE_LINKED_Z3").is_some() {
        let macos = std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "macos");
        println!("cargo::rustc-link-arg-bins=-Wl,-rpath,{}", if macos { "@loader_path" } else { "$ORIGIN" });
    }
}
