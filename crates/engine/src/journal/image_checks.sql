-- What a registry last said of an image. `host` is its address, and `record` the finding.
CREATE TABLE image_checks (
    host     TEXT NOT NULL,
    registry TEXT NOT NULL,
    path     TEXT NOT NULL,
    tag      TEXT NOT NULL,
    image_id TEXT NOT NULL,
    checked  INTEGER NOT NULL,
    -- Until when the registry is left alone.
    held     INTEGER,
    record   TEXT NOT NULL,
    PRIMARY KEY (host, registry, path, tag, image_id)
) STRICT;
