//! Tests of panel.
