//! Reads shell commands, and proves some of them harmless.
