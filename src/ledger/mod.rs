//! Task ledgers.

/// Where a task's ledger lives, from the top of its worktree.
pub const FILE: &str = ".claude/ledger.md";
