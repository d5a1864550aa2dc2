//! The Chromium that the test of the `--html` page drives.

use std::env;

use crate::shell::{self, Result, command};

const PACKAGES: [&str; 2] = ["chromium-headless-shell", "fonts-dejavu-core"];

/// Installs Debian's build where that needs no password. Otherwise says what to install.
pub fn ensure() -> Result {
    let path = env::var_os("PATH").unwrap_or_default();
    let has = |program: &str| env::split_paths(&path).any(|folder| folder.join(program).is_file());
    if env::var_os("EUTAXY_CHROMIUM").is_some() || has("chromium-headless-shell") || has("chromium") {
        return Ok(());
    }
    if !has("apt-get") || shell::read(command("id").arg("-u"))? != "0" {
        let packages = PACKAGES.join(" ");
        return Err(format!(
            "one test needs Chromium: `apt-get install {packages}`, or name a Chrome in EUTAXY_CHROMIUM"
        )
        .into());
    }
    let apt = |arguments: &[&str]| {
        shell::run(command("apt-get").env("DEBIAN_FRONTEND", "noninteractive").arg("-qq").args(arguments))
    };
    apt(&["update"])?;
    apt(&[&["install", "--yes", "--no-install-recommends"][..], &PACKAGES].concat())
}
