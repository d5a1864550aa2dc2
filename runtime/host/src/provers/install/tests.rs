//! The download path, against a loopback server and small stand-ins for the release files.

use std::io::{BufRead, BufReader, Cursor};
use std::net::TcpListener;

use super::*;

const LEAN: &[u8] = b"#!/bin/sh\necho 'Lean (version 4.33.0, test)'\n";
const Z3: &[u8] = b"#!/bin/sh\necho 'Z3 version 5.3.2 - 64 bit'\n";

fn lean_archive() -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.set_size(LEAN.len() as u64);
    header.set_mode(0o755);
    let mut tar = tar::Builder::new(Vec::new());
    tar.append_data(&mut header, "lean-4.33.0-linux/bin/lean", LEAN).unwrap();
    zstd::encode_all(tar.into_inner().unwrap().as_slice(), 0).unwrap()
}

fn z3_archive() -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for name in ["z3-5.3.2/bin/z3", "z3-5.3.2/bin/libz3.so", "z3-5.3.2/bin/libz3.a"] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(Z3).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Serves `file` under the returned URL, breaking off after `sent` bytes. Any other path is a 404.
fn serve(file: &'static str, body: Vec<u8>, sent: usize) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/releases", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<_> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|l| !l.is_empty()).collect();
            let status = if head[0].contains(&format!("/releases/{file} ")) { "200 OK" } else { "404 Not Found" };
            let _ = write!(stream, "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len());
            let _ = stream.write_all(&body[..sent]);
        }
    });
    url
}

fn pin(file: &'static str, body: &[u8]) -> Release {
    Release { file, sha256: files::sha256_hex(body).leak() }
}

/// The names in the cache after an install, or its error once the cache is seen to hold no toolchain.
fn install_from(engine: Engine, routes: &[Route]) -> Result<Vec<String>, String> {
    let cache = tempfile::tempdir().unwrap();
    let home = cache.path().join("home");
    if let Err(error) = cache::install(&home, Existing::Replace, |staging| fill(engine, routes, staging, &|_| ())) {
        let left: Vec<_> = fs::read_dir(cache.path()).unwrap().map(|entry| entry.unwrap().file_name()).collect();
        assert_eq!(left, [".home.lock"]);
        return Err(format!("{error:#}"));
    }
    let paths = ignore::WalkBuilder::new(&home).standard_filters(false).sort_by_file_name(Ord::cmp).build().flatten();
    Ok(paths.filter(|entry| entry.path().is_file()).map(|entry| files::relative(&home, entry.path())).collect())
}

#[test]
fn lean_unpacks_without_its_outer_folder() {
    let archive = lean_archive();
    let url = serve("lean.tar.zst", archive.clone(), archive.len());
    let route = Route::Archive(url, vec![pin("lean.tar.zst", &archive)]);
    assert_eq!(install_from(Engine::Lean, &[route]).unwrap(), ["./bin/lean", "./eutaxy-install.json"]);
}

#[test]
fn a_failed_route_and_a_missing_file_give_way_to_the_next() {
    let archive = z3_archive();
    let url = serve("z3.zip", archive.clone(), archive.len());
    let routes = [Route::Pip("false".into()), Route::Archive(url, vec![pin("z3.whl", b""), pin("z3.zip", &archive)])];
    assert_eq!(install_from(Engine::Smt, &routes).unwrap(), ["./bin/z3", "./eutaxy-install.json", "./lib/libz3.so"]);
}

#[test]
fn a_wrong_checksum_installs_nothing() {
    let archive = z3_archive();
    let url = serve("z3.zip", archive.clone(), archive.len());
    let error = install_from(Engine::Smt, &[Route::Archive(url, vec![pin("z3.zip", b"another file")])]).unwrap_err();
    assert!(error.starts_with("wrong checksum"), "{error}");
}

#[test]
fn an_interrupted_download_installs_nothing() {
    let archive = z3_archive();
    let url = serve("z3.zip", archive.clone(), archive.len() / 2);
    let error = install_from(Engine::Smt, &[Route::Archive(url, vec![pin("z3.zip", &archive)])]).unwrap_err();
    assert!(error.contains("broke off"), "{error}");
}
