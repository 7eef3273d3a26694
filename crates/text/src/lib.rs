//! Pure functions on text: masking, dotenv, log folding, tables.

pub mod dotenv;
pub mod logs;
pub mod mask;
pub mod terminal;
