//! Pure functions on text: masking, dotenv, log folding, tables.

pub mod compose;
pub mod dotenv;
pub mod edit;
pub mod fit;
pub mod logs;
pub mod mask;
pub mod nearest;
pub mod quote;
pub mod render;
pub mod shell;
pub mod tags;
pub mod terminal;
pub mod transcript;
pub mod units;
