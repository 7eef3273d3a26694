//! SSH connections.
