//! The tools, a folder per toolset.
