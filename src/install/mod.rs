//! The brigade's installation.
