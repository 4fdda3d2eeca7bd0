//! Tests of tray.
