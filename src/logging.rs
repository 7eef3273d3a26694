//! Quaymaster's own log, on stderr and through the one exit.

use std::io::{self, Write};

use quaymaster_engine::Exit;
use quaymaster_text::terminal::reveal_hidden;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

pub fn start(level: LevelFilter, exit: &Exit) {
    let exit = exit.clone();
    let lines = tracing_subscriber::fmt::layer().with_target(false).with_writer(move || Masked(exit.clone()));
    // Libraries print whole payloads at their lower levels.
    tracing_subscriber::registry().with(lines).with(Targets::new().with_target("quaymaster", level)).init();
    // A panic's message may quote the text that caused it.
    std::panic::set_hook(Box::new(|panic| {
        let _ = writeln!(
            io::stderr(),
            "Quaymaster has a bug at {}.",
            panic.location().map(ToString::to_string).unwrap_or_default()
        );
    }));
}

/// Gets each event in one write.
struct Masked(Exit);

impl Write for Masked {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let line = self.0.line(String::from_utf8_lossy(event).trim_end());
        writeln!(io::stderr(), "{}", reveal_hidden(&line).replace('\n', "\\n"))?;
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
