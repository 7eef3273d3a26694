//! Quaymaster's own log, on stderr and through the one exit.

use std::fmt::Debug;
use std::io::{self, BufWriter, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{OnceLock, mpsc};
use std::time::Duration;

use jiff::Timestamp;
use quaymaster_engine::Exit;
use quaymaster_text::terminal::reveal_hidden;
use serde_json::{Map, Value};
use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing::{Event, Subscriber, span};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::Context;
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

const MOST_QUEUED: usize = 16_384;
/// A writer that woke for every line would cost more than the call that it logs.
const BATCH: Duration = Duration::from_millis(10);

pub static STDOUT: Stream = Stream::new(|| Box::new(io::stdout()));
pub static STDERR: Stream = Stream::new(|| Box::new(io::stderr()));

#[derive(Clone, Copy)]
pub enum Style {
    Text,
    Json,
}

pub fn start(level: LevelFilter, style: Style, exit: &Exit) {
    // Libraries print whole payloads at their lower levels.
    let own = Targets::new().with_target("quaymaster", level);
    tracing_subscriber::registry().with(Lines { exit: exit.clone(), style }).with(own).init();
    // A panic's message may quote the text that caused it.
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        let _ = writeln!(io::stderr(), "Quaymaster has a bug at {place}.");
    }));
}

/// Lines that a thread of their own writes, so that a slow reader holds up no call.
pub struct Stream {
    open: fn() -> Box<dyn Write>,
    queue: OnceLock<mpsc::SyncSender<Entry>>,
    dropped: AtomicU64,
}

enum Entry {
    Line(String),
    Flush(mpsc::Sender<()>),
}

impl Stream {
    const fn new(open: fn() -> Box<dyn Write>) -> Self {
        Self { open, queue: OnceLock::new(), dropped: AtomicU64::new(0) }
    }

    pub fn write(&self, line: String) {
        let queue = self.queue.get_or_init(|| {
            let (open, (queue, entries)) = (self.open, mpsc::sync_channel(MOST_QUEUED));
            std::thread::spawn(move || write_all(BufWriter::with_capacity(1 << 16, open()), &entries));
            queue
        });
        if queue.try_send(Entry::Line(line + "\n")).is_err() {
            self.dropped.fetch_add(1, Ordering::Relaxed);
        }
    }

    pub fn dropped(&self) -> u64 {
        self.dropped.load(Ordering::Relaxed)
    }

    pub fn flush(&self) {
        let (done, flushed) = mpsc::channel();
        if self.queue.get().is_some_and(|queue| queue.try_send(Entry::Flush(done)).is_ok()) {
            let _ = flushed.recv_timeout(Duration::from_secs(1));
        }
    }
}

fn write_all(mut out: impl Write, entries: &mpsc::Receiver<Entry>) {
    while let Ok(first) = entries.recv() {
        for entry in std::iter::once(first).chain(entries.try_iter()) {
            match entry {
                Entry::Line(line) => drop(out.write_all(line.as_bytes())),
                Entry::Flush(done) => drop((out.flush(), done.send(()))),
            }
        }
        let _ = out.flush();
        std::thread::sleep(BATCH);
    }
}

struct Lines {
    exit: Exit,
    style: Style,
}

#[derive(Default)]
struct Fields(Map<String, Value>);

impl Visit for Fields {
    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.record_str(field, &format!("{value:?}"));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.0.insert(if field.name() == "message" { "msg" } else { field.name() }.to_owned(), value.into());
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.0.insert(field.name().to_owned(), value.into());
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> tracing_subscriber::Layer<S> for Lines {
    fn on_new_span(&self, attributes: &span::Attributes<'_>, id: &span::Id, context: Context<'_, S>) {
        let mut fields = Fields::default();
        attributes.record(&mut fields);
        if let Some(span) = context.span(id) {
            span.extensions_mut().insert(fields);
        }
    }

    fn on_event(&self, event: &Event<'_>, context: Context<'_, S>) {
        let (level, mut fields) = (event.metadata().level().as_str(), Fields::default());
        event.record(&mut fields);
        for value in fields.0.values_mut() {
            if let Value::String(text) = value {
                *text = reveal_hidden(&self.exit.line(text)).into_owned();
            }
        }
        // Spans hold ids that Quaymaster made, and nothing else.
        for span in context.event_scope(event).into_iter().flat_map(|scope| scope.from_root()) {
            fields.0.extend(span.extensions().get::<Fields>().into_iter().flat_map(|ids| ids.0.clone()));
        }
        match self.style {
            Style::Json => {
                let head = [("time", format!("{:.3}", Timestamp::now())), ("level", level.to_lowercase())];
                let head = head.into_iter().map(|(name, value)| (name.to_owned(), Value::from(value)));
                STDERR.write(serde_json::to_string(&head.chain(fields.0).collect::<Map<_, _>>()).unwrap_or_default());
            }
            Style::Text => {
                let message = fields.0.shift_remove("msg").unwrap_or_default();
                let message = message.as_str().unwrap_or_default().replace('\n', "\\n");
                let rest: String = fields.0.iter().map(|(name, value)| format!(" {name}={value}")).collect();
                let _ = writeln!(io::stderr(), "{:.3} {level} {message}{rest}", Timestamp::now());
            }
        }
    }
}
