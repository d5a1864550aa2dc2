//! The product as a whole: its command line, its packages, its drafts and its shape.

mod architecture;
mod command_line;
mod draft;
mod examples;
mod package;
mod provers;
mod report_schema;
mod vitest;
