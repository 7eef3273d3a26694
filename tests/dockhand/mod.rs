//! The Dockhand tools, against a stand-in.

mod contracts;
mod logins;
mod replies;
mod results;
mod stacks;
mod stand_in;
