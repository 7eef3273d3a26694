-- A dump of state.db in its first format, after one container was stopped.
BEGIN TRANSACTION;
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
INSERT INTO "activity" VALUES(1,1798908025905,'op_5kr1857wfc','op_5kr1857wfc','cli:tester','local','container_action','Stop container fixture','the nightly backup','confirm','succeeded');
CREATE TABLE marks (
    scope   TEXT PRIMARY KEY,
    mark    TEXT NOT NULL,
    expires INTEGER NOT NULL
) STRICT;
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
INSERT INTO "operations" VALUES(1,'op_5kr1857wfc','d69fc1b42fab6494ccff539c2c96c32e1524caf638476e00f3afd167d148ef24','succeeded',NULL,1798908026063,2764,'{"id":"op_5kr1857wfc","state":"succeeded","caller":{"shell":"tester"},"tool":"container_action","host":"local","address":"unix:///var/run/docker.sock","subject":{"container":"fixture"},"stack":null,"summary":"Stop container fixture","rationale":"the nightly backup","risk":"ordinary","place":null,"is_process":false,"quiet_seconds":null,"can_undo":true,"undoes":null,"undone_by":null,"call":"d69fc1b42fab6494ccff539c2c96c32e1524caf638476e00f3afd167d148ef24","fingerprint":"5c8832afaad9cbeb396a217b558478729d605195164a81cf31adc325bd6494f7","need":"confirm","approval":"confirm","answers":0,"unheard":false,"owner":"btzz5sews6nt2xsr","position":{"stage":"check","index":0},"progress":null,"cancel_requested":false,"changed":"yes","results":["fixture is exited (code 0)"],"diff":null,"error":null,"job":null,"lines":0,"lines_heard":0,"is_forgotten":false,"answer":null,"created":"2027-01-02T16:40:25.884399335Z","expires":"2027-01-02T16:55:25.903709561Z","started":"2027-01-02T16:40:25.90543089Z","ended":"2027-01-02T16:40:26.063376776Z"}');
CREATE TABLE orders (
    id        TEXT PRIMARY KEY REFERENCES operations (id) ON DELETE CASCADE,
    preview   TEXT NOT NULL,
    arguments TEXT NOT NULL,
    plan      TEXT NOT NULL
) STRICT;
INSERT INTO "orders" VALUES('op_5kr1857wfc','{"operation":"op_5kr1857wfc","action":"Stop container fixture","undoes":null,"host":"local","address":"unix:///var/run/docker.sock","risk":"ordinary","as_root":null,"data_at_risk":[],"steps":["Docker API: POST /containers/aac9e1151498/stop"],"check":["see that fixture is stopped"],"on_failure":[],"clean_up":[],"notes":[],"undo":"possible (Start container fixture)","rationale":"the nightly backup","diff":""}','{"action":"stop","name":"fixture"}','{"host":"local","summary":"Stop container fixture","subject":{"container":"fixture"},"stack":null,"notes":[],"preconditions":[{"container":{"id":"aac9e11514988ff90bf51200be574bb3919e4091a679a25a8e30e026e9100ac6","name":"fixture","phase":"running"}}],"steps":[{"action":{"engine":{"method":"POST","path":"/containers/aac9e11514988ff90bf51200be574bb3919e4091a679a25a8e30e026e9100ac6/stop","deadline_seconds":70}},"hazards":[]}],"check":[{"action":{"await_container":{"id":"aac9e11514988ff90bf51200be574bb3919e4091a679a25a8e30e026e9100ac6","name":"fixture","phase":"stopped"}},"hazards":[]}],"on_failure":[],"cleanup":[],"undo":{"by":{"host":"local","summary":"Start container fixture","subject":{"container":"fixture"},"stack":null,"notes":[],"preconditions":[{"container":{"id":"aac9e11514988ff90bf51200be574bb3919e4091a679a25a8e30e026e9100ac6","name":"fixture","phase":"stopped"}}],"steps":[{"action":{"engine":{"method":"POST","path":"/containers/aac9e11514988ff90bf51200be574bb3919e4091a679a25a8e30e026e9100ac6/start","deadline_seconds":70}},"hazards":[]}],"check":[{"action":{"await_container":{"id":"aac9e11514988ff90bf51200be574bb3919e4091a679a25a8e30e026e9100ac6","name":"fixture","phase":"running"}},"hazards":[]}],"on_failure":[],"cleanup":[],"undo":{"impossible":"it is not planned yet"},"undoes":null,"quiet_seconds":null}},"undoes":null,"quiet_seconds":null}');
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
CREATE INDEX operations_by_call ON operations (call);
CREATE INDEX operations_unfinished ON operations (sequence) WHERE ended IS NULL;
CREATE INDEX activity_by_time ON activity (time);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('operations',1);
INSERT INTO "sqlite_sequence" VALUES('activity',5);
COMMIT;
PRAGMA user_version = 1;
