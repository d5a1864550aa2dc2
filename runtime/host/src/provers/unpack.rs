//! Unpacks a release file so that its executable is in `bin/` and its libraries are in `lib/`.

use std::fs::{self, File, Permissions};
use std::io::{self, Seek};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::releases::Release;

pub fn unpack(release: &Release, mut archive: File, home: &Path) -> Result<()> {
    archive.rewind()?;
    if release.file.ends_with(".tar.zst") { unpack_lean(archive, home) } else { unpack_z3(archive, home) }
}

/// Lean's archive holds the whole toolchain in one folder.
fn unpack_lean(archive: File, home: &Path) -> Result<()> {
    let outer = tempfile::tempdir_in(home)?;
    tar::Archive::new(zstd::Decoder::new(archive)?).unpack(outer.path())?;
    for folder in fs::read_dir(outer.path())? {
        for entry in fs::read_dir(folder?.path())? {
            let entry = entry?;
            fs::rename(entry.path(), home.join(entry.file_name()))?;
        }
    }
    Ok(())
}

/// The wheel and the release zip lay Z3 out differently; both hold much that is not needed.
fn unpack_z3(archive: File, home: &Path) -> Result<()> {
    let mut zip = zip::ZipArchive::new(archive)?;
    for index in 0..zip.len() {
        let mut entry = zip.by_index(index)?;
        let Some(target) = entry.enclosed_name().filter(|_| entry.is_file()).and_then(z3_place) else { continue };
        let path = home.join(target);
        fs::create_dir_all(path.with_file_name(""))?;
        io::copy(&mut entry, &mut File::create(&path)?)?;
        fs::set_permissions(&path, Permissions::from_mode(0o755))?;
    }
    Ok(())
}

fn z3_place(entry: PathBuf) -> Option<PathBuf> {
    let name = entry.file_name()?.to_str()?;
    let is_library = name.starts_with("libz3.") && (name.contains(".so") || name.ends_with(".dylib"));
    let folder = if name == "z3" { Some("bin") } else { is_library.then_some("lib") };
    Some(Path::new(folder?).join(name))
}
