//! Turns container logs into a short report.
