//! Guards and other answers to an agent's hooks.
