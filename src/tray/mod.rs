//! The OpenClaw tray.
