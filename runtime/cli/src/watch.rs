//! `eutaxy report --watch`: reports again after each change, abandoning a report that is still under way.

use std::collections::HashSet;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use anyhow::{Context, Result};
use eutaxy_ladder::{Analysis, Cancellation, Ladder, real_path, walk};
use notify::event::{CreateKind, ModifyKind, RemoveKind};
use notify::{Event, EventKind, RecursiveMode, Watcher};

use crate::commands::report::analyse;
use crate::exit::Exit;
use crate::output;

/// An editor saves a file in several steps.
const SETTLING_TIME: Duration = Duration::from_millis(40);
const CLEAR_SCREEN: &str = "\x1b[2J\x1b[H";
const WATCHED_ENDINGS: [&str; 7] = [".ts", ".tsx", ".mts", ".js", ".mjs", ".props.lean", "tsconfig.json"];

/// Ends only with the process, or if `path` cannot be watched.
pub fn run(path: &Path, json: bool, report: impl Fn(&Analysis, &Cancellation) -> Result<()> + Sync) -> Result<Exit> {
    let root = path.canonicalize().with_context(|| format!("cannot read {}", path.display()))?;
    let root = if root.is_dir() { root } else { root.with_file_name("") };
    let (sender, events) = mpsc::channel();
    let mut watcher = notify::recommended_watcher(sender)?;
    // Folder by folder, since a recursive watch would take in all of `node_modules`.
    let mut watch = |folder: &Path| match watcher.watch(folder, RecursiveMode::NonRecursive) {
        Err(error) if folder.is_dir() => Err(error).with_context(|| format!("cannot watch {}", folder.display())),
        _ => Ok(()),
    };
    let mut ladder = Ladder::default();
    loop {
        let mut folders = walk(&root).flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_dir()));
        folders.try_for_each(|folder| watch(folder.path()))?;
        let analysis = analyse(&mut ladder, path);
        let files: HashSet<_> = analysis.iter().flat_map(Analysis::files).collect();
        files.iter().filter_map(|file| file.parent()).collect::<HashSet<_>>().into_iter().try_for_each(&mut watch)?;

        if !json && std::io::stdout().is_terminal() {
            output::print(CLEAR_SCREEN);
        }
        let cancellation = Cancellation::default();
        std::thread::scope(|scope| {
            scope.spawn(|| {
                match analysis.and_then(|analysis| report(&analysis, &cancellation)) {
                    _ if cancellation.is_cancelled() => return,
                    Err(error) => output::error(&format!("{error:#}"), json),
                    Ok(()) => {}
                }
                output::note("\nWatching for changes. Ctrl-C ends it.");
            });
            wait_for_change(&events, &files);
            cancellation.cancel();
        });
    }
}

fn wait_for_change(events: &Receiver<notify::Result<Event>>, files: &HashSet<PathBuf>) {
    let is_source = |path: &PathBuf| {
        WATCHED_ENDINGS.iter().any(|ending| path.to_string_lossy().ends_with(ending))
            || files.contains(&real_path(path))
    };
    let matters = |event: Event| match event.kind {
        EventKind::Access(_) => false,
        EventKind::Create(CreateKind::Folder) | EventKind::Remove(RemoveKind::Folder) => true,
        EventKind::Modify(ModifyKind::Name(_)) if event.paths.iter().any(|path| path.is_dir()) => true,
        _ => event.need_rescan() || event.paths.iter().any(is_source),
    };
    events.iter().flatten().any(matters);
    std::thread::sleep(SETTLING_TIME);
    events.try_iter().for_each(drop);
}
