//! Promises that hold for every tool. Each test takes the tools from the server, so new ones are covered too.

mod calls;
mod examples;
mod safety;
pub mod schemas;
mod world;
