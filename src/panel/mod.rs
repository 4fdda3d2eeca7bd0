//! The shadow panel.
