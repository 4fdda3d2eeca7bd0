//! Saving and restoring what a worktree holds.
