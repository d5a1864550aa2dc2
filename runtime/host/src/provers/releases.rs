//! The release files of the pinned provers, and their digests.

use std::env::consts::{ARCH, OS};

use super::Engine;

pub const PIP_REQUIREMENT: &str = "z3-solver==5.3.2.0";

#[derive(Clone, Copy)]
pub struct Release {
    pub file: &'static str,
    pub sha256: &'static str,
}

/// The files that serve this machine, in order of preference.
pub fn for_this_machine(engine: Engine) -> Vec<Release> {
    let files: &[(&str, &str)] = match (engine, OS, ARCH) {
        (Engine::Smt, "linux", "x86_64") => &[
            (
                "z3_solver-5.3.2.0-py3-none-manylinux_2_27_x86_64.whl",
                "f17df07300228a383470d4b4e1ad9daf429dc94885996712a1844a8242803935",
            ),
            ("z3-5.3.2-x64-glibc-2.39.zip", "26d463cddad3901cbf86e3868c784914539f4e3f9b4de1a0b8dc2969806d60e2"),
        ],
        (Engine::Smt, "linux", "aarch64") => {
            &[("z3-5.3.2-arm64-glibc-2.38.zip", "30b6a718a6cfe1b2db056038cc32eda5410f6d02e5937622b5238645347f59d5")]
        }
        (Engine::Smt, "macos", "x86_64") => {
            &[("z3-5.3.2-x64-osx-13.3.zip", "b911dc193f7447a14fba001e8e8a0c2866a544274bb003e76a9e864f03b4d557")]
        }
        (Engine::Smt, "macos", "aarch64") => {
            &[("z3-5.3.2-arm64-osx-13.3.zip", "524290057c943a044ec3d1372db65a9c93f333d9817d58191154c4719ff7f8ad")]
        }
        (Engine::Lean, "linux", "x86_64") => {
            &[("lean-4.33.0-linux.tar.zst", "4b3fb03c29a1e0a253fb1d11f9bae3725f19a0dc6fc09b3ea16d2c9df3349e2c")]
        }
        (Engine::Lean, "linux", "aarch64") => {
            &[("lean-4.33.0-linux_aarch64.tar.zst", "f961a417cba10b6ea0a9d136712d5952813817ffd6680041f09a233526f803a9")]
        }
        (Engine::Lean, "macos", "x86_64") => {
            &[("lean-4.33.0-darwin.tar.zst", "18c4adfd2e4538c3668f7e070e88c7a21576dee9fbdf46de7df2ef16c97ffef3")]
        }
        (Engine::Lean, "macos", "aarch64") => &[(
            "lean-4.33.0-darwin_aarch64.tar.zst",
            "db5274b669be270af048b5e4f1e0ce571df6750e411956b3e1e6fcc2012410c2",
        )],
        _ => &[],
    };
    files.iter().map(|&(file, sha256)| Release { file, sha256 }).collect()
}

/// The folder of the makers' own release.
pub fn github(engine: Engine) -> String {
    let version = engine.pinned_version();
    match engine {
        Engine::Lean => format!("https://github.com/leanprover/lean4/releases/download/v{version}"),
        Engine::Smt => format!("https://github.com/Z3Prover/z3/releases/download/z3-{version}"),
    }
}

impl Release {
    pub fn is_wheel(&self) -> bool {
        self.file.ends_with(".whl")
    }
}
