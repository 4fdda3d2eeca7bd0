//! Tests of the director.
