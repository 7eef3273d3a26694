//! Images in the lab's registry, put there by Docker's own CLI.

use super::lab::{IDLE, unique};
use super::{Container, Engine};

/// Both engines reach the registry here.
pub const REGISTRY: &str = "127.0.0.1:5000";

impl Engine {
    /// Publishes `content` as tag `1.0` of a repository of its own, and gives the reference.
    #[track_caller]
    pub fn publish(self, content: &str) -> String {
        let reference = format!("{REGISTRY}/{}:1.0", unique("app"));
        self.publish_as(&reference, content);
        reference
    }

    /// Pushes BusyBox with `content` in the file `/content` and a command that idles. The engine is
    /// left as if the push came from elsewhere: it lacks the new image, and its own tag has not moved.
    #[track_caller]
    pub fn publish_as(self, reference: &str, content: &str) {
        let before = self.try_docker(&["image", "inspect", "--format={{.Id}}", reference]).ok();
        let id = self.build(reference, content);
        self.docker(&["push", "--quiet", reference]);
        if let Some(before) = before {
            self.docker(&["tag", &before, reference]);
        }
        self.docker(&["rmi", &id]);
    }

    /// The same image, on this engine alone. Gives its id.
    #[track_caller]
    pub fn build(self, reference: &str, content: &str) -> String {
        let maker = Container { engine: self, name: unique("maker") };
        let write = ["lab/busybox", "sh", "-c", "printf %s \"$0\" >/content", content];
        self.docker(&[&["run", "--network=none", "--name", &maker.name], &write[..]].concat());
        let command = format!("--change=CMD {}", serde_json::json!(["sh", "-c", IDLE]));
        self.docker(&["commit", &command, &maker.name, reference])
    }
}
