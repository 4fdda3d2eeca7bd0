//! Tests of worktrees.
