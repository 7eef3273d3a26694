//! Connections to hosts and their Docker engines.
