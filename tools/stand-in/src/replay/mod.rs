//! Plays a log of a real run: `log` reads it, `script` turns it into steps, and `player` runs them.

mod arguments;
mod edits;
mod entry;
mod graphs;
mod host;
mod log;
mod options;
mod player;
mod script;
mod step;
