-- Keep in step with ../postgres. Times are milliseconds since the Unix epoch; `record` and `body` are JSON.

-- One row. A running server stamps it each second.
CREATE TABLE installation (
    stamped_at INTEGER,
    downtime_ms INTEGER NOT NULL,
    public_url TEXT
) STRICT;
INSERT INTO installation (downtime_ms) VALUES (0);

-- The only clock. A gap of over 3 seconds since the last stamp means that no server was up.
CREATE VIEW clock AS
SELECT now, downtime_ms + CASE WHEN now - stamped_at > 3000 THEN now - stamped_at ELSE 0 END AS downtime_ms
FROM (SELECT CAST(round(unixepoch('subsec') * 1000) AS INTEGER) AS now, stamped_at, downtime_ms FROM installation) AS sample;

CREATE TABLE actors (
    name_key TEXT PRIMARY KEY,
    record TEXT NOT NULL,
    password_hash TEXT,
    seen_at INTEGER
) STRICT;

-- Tokens, browser sessions and one-time links, each under the SHA-256 of its secret.
CREATE TABLE credentials (
    hash TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    actor TEXT REFERENCES actors,
    detail TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER
) STRICT;
CREATE INDEX credentials_by_actor ON credentials (actor);

CREATE TABLE boards (
    key TEXT PRIMARY KEY,
    record TEXT NOT NULL,
    -- No lease on the board ends before this uptime.
    next_deadline INTEGER
) STRICT;

-- The other columns are derived from `record`, for the indexes.
CREATE TABLE tasks (
    board TEXT NOT NULL REFERENCES boards,
    number INTEGER NOT NULL,
    place TEXT NOT NULL,
    rank INTEGER NOT NULL,
    -- Set while it has an open slot. Whoever can claim one task of an audience can claim them all.
    audience INTEGER,
    deadline INTEGER,
    owner_to_move TEXT,
    record TEXT NOT NULL,
    PRIMARY KEY (board, number)
) STRICT;
CREATE INDEX tasks_by_column ON tasks (board, place, rank);
CREATE INDEX tasks_to_claim ON tasks (board, rank) WHERE audience IS NOT NULL;
CREATE INDEX tasks_by_audience ON tasks (board, audience, rank) WHERE audience IS NOT NULL;
CREATE INDEX tasks_by_deadline ON tasks (board, deadline) WHERE deadline IS NOT NULL;
CREATE INDEX tasks_by_owner ON tasks (board, owner_to_move, rank) WHERE owner_to_move IS NOT NULL;

-- A task's long texts and history.
CREATE TABLE parts (
    board TEXT NOT NULL,
    task INTEGER NOT NULL,
    shelf INTEGER NOT NULL,
    run INTEGER NOT NULL,
    number INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (board, task, shelf, run, number),
    FOREIGN KEY (board, task) REFERENCES tasks
) STRICT;

-- From a task to its dependencies, subjects and reviews.
CREATE TABLE links (
    board TEXT NOT NULL,
    task INTEGER NOT NULL,
    kind INTEGER NOT NULL,
    target INTEGER NOT NULL,
    PRIMARY KEY (board, task, kind, target),
    FOREIGN KEY (board, task) REFERENCES tasks,
    FOREIGN KEY (board, target) REFERENCES tasks
) STRICT, WITHOUT ROWID;
CREATE INDEX links_by_target ON links (board, target, kind, task);

-- Keys under which a task is looked up: its revisions, and whom it waits for.
CREATE TABLE marks (
    board TEXT NOT NULL,
    mark TEXT NOT NULL,
    task INTEGER NOT NULL,
    PRIMARY KEY (board, mark, task),
    FOREIGN KEY (board, task) REFERENCES tasks
) STRICT, WITHOUT ROWID;

-- The search index. `rowid` holds the board's ordinal above the task's number.
CREATE VIRTUAL TABLE task_words USING fts5 (words, content = '', contentless_delete = 1, detail = none, tokenize = 'ascii');

CREATE TABLE artifacts (
    sha256 TEXT PRIMARY KEY,
    text TEXT NOT NULL
) STRICT;

CREATE TABLE events (
    board TEXT NOT NULL REFERENCES boards,
    seq INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (board, seq)
) STRICT, WITHOUT ROWID;

-- First answers to writes that carried an Idempotency-Key.
CREATE TABLE replays (
    actor TEXT NOT NULL,
    key TEXT NOT NULL,
    request_hash TEXT NOT NULL,
    answer TEXT NOT NULL,
    at INTEGER NOT NULL,
    PRIMARY KEY (key, actor)
) STRICT;
CREATE INDEX replays_by_age ON replays (at);

-- What a person typed into a form and has not sent yet.
CREATE TABLE drafts (
    actor TEXT NOT NULL REFERENCES actors,
    page TEXT NOT NULL,
    form TEXT NOT NULL,
    fields TEXT NOT NULL,
    at INTEGER NOT NULL,
    PRIMARY KEY (actor, page, form)
) STRICT;

-- Each start of an agent's harness, numbered from 1.
CREATE TABLE wakes (
    actor TEXT NOT NULL REFERENCES actors,
    number INTEGER NOT NULL,
    at INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (actor, number)
) STRICT;

CREATE INDEX wakes_by_age ON wakes (at);

-- At most one for each board. `due_at` is also the lease of the server that is delivering.
CREATE TABLE webhooks (
    board TEXT PRIMARY KEY REFERENCES boards,
    due_at INTEGER NOT NULL,
    record TEXT NOT NULL
) STRICT;
