//! `kitchen usage`.

mod agents;
mod billing;
mod cases;
mod codex;
mod counting;
mod dashboard;
mod filing;
mod logs;
mod output;
mod prices;
mod real_agent;
mod repeats;
mod runs;
