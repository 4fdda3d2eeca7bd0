//! Task ledgers.
