//! Tests of stations.
