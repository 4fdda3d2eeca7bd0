//! The one door to SQLite.

pub mod database;

pub use database::StoreError;
