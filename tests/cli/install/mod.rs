//! The brigade: installing it, its hooks, the drift check and the doctor.

mod real_agent;
