//! Explore drift.
