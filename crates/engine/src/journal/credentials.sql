-- `hash` is of the token itself, and `record` is what it may do.
CREATE TABLE tokens (
    name   TEXT PRIMARY KEY COLLATE NOCASE,
    hash   BLOB NOT NULL,
    record TEXT NOT NULL
) STRICT;

-- At most one row: the console's password, hashed.
CREATE TABLE admin (
    id       INTEGER PRIMARY KEY CHECK (id = 1),
    password TEXT NOT NULL
) STRICT;
