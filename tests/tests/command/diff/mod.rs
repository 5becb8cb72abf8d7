//! `diff`, on runs whose times are made up, so that the machine's load does not matter.

mod blind;
mod choices;
mod cost;
mod false_alarms;
mod h100;
mod made_up;
mod output;
mod rule;
mod saved;
