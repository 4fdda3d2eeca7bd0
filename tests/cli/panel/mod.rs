//! The shadow panel, against loopback servers that speak each provider's format.

mod presets;
mod providers;
mod service;
