-- `record` is the whole operation, masked. The columns beside it are for look-up.
CREATE TABLE operations (
    sequence INTEGER PRIMARY KEY AUTOINCREMENT,
    id       TEXT NOT NULL UNIQUE,
    call     TEXT NOT NULL,
    state    TEXT NOT NULL,
    stack    TEXT,
    ended    INTEGER,
    bytes    INTEGER NOT NULL,
    record   TEXT NOT NULL
) STRICT;
CREATE INDEX operations_by_call ON operations (call);
CREATE INDEX operations_unfinished ON operations (sequence) WHERE ended IS NULL;

-- What an operation runs and what its undo needs. Only `preview` is masked.
CREATE TABLE orders (
    id        TEXT PRIMARY KEY REFERENCES operations (id) ON DELETE CASCADE,
    preview   TEXT NOT NULL,
    arguments TEXT NOT NULL,
    plan      TEXT NOT NULL
) STRICT;

-- What an operation's commands printed, masked, in pieces of whole lines.
CREATE TABLE output (
    id         TEXT NOT NULL REFERENCES operations (id) ON DELETE CASCADE,
    first_line INTEGER NOT NULL,
    end_line   INTEGER NOT NULL,
    -- How much text came before this piece.
    offset     INTEGER NOT NULL,
    bytes      INTEGER NOT NULL,
    text       TEXT NOT NULL,
    PRIMARY KEY (id, first_line)
) STRICT;

CREATE TABLE activity (
    sequence  INTEGER PRIMARY KEY AUTOINCREMENT,
    time      INTEGER NOT NULL,
    operation TEXT,
    -- Set on the one row that follows an approved operation to its end.
    run       TEXT UNIQUE,
    caller    TEXT NOT NULL,
    host      TEXT NOT NULL,
    tool      TEXT NOT NULL,
    summary   TEXT NOT NULL,
    rationale TEXT,
    approval  TEXT,
    outcome   TEXT NOT NULL
) STRICT;
CREATE INDEX activity_by_time ON activity (time);

CREATE TABLE marks (
    scope   TEXT PRIMARY KEY,
    mark    TEXT NOT NULL,
    expires INTEGER NOT NULL
) STRICT;
