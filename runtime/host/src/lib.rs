//! Finds, installs and runs outside programs, and reads the project's configuration.
//! May import `frontend`, which rewrites bundles.

pub mod cache;
pub mod executor;
pub mod files;
pub mod js;
pub mod process;
pub mod provers;
pub mod tools;
pub mod wrangler;
pub mod z3;
