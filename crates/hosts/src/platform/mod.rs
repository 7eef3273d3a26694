//! All that depends on the system that Quaymaster itself runs on.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod own;

pub(crate) use own::{connect_socket, machine_name, path_of, spawn_joined};
pub use own::{create_private_folder, private_file, termination, user_number};
