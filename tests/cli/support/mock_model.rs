//! A scripted model API on the loopback address.
