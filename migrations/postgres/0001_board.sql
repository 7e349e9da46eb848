-- Keep in step with ../sqlite. Times are milliseconds since the Unix epoch; `record` and `body` are JSON.

-- One row. A running server stamps it each second.
CREATE TABLE installation (
    stamped_at BIGINT,
    downtime_ms BIGINT NOT NULL,
    public_url TEXT COLLATE "C"
);
INSERT INTO installation (downtime_ms) VALUES (0);

-- The only clock. A gap of over 3 seconds since the last stamp means that no server was up.
CREATE VIEW clock AS
SELECT now, downtime_ms + CASE WHEN now - stamped_at > 3000 THEN now - stamped_at ELSE 0 END AS downtime_ms
FROM (SELECT CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT) AS now, stamped_at, downtime_ms FROM installation) AS sample;

CREATE TABLE actors (
    name_key TEXT COLLATE "C" PRIMARY KEY,
    record TEXT NOT NULL,
    password_hash TEXT,
    seen_at BIGINT
);

-- Tokens, browser sessions and one-time links, each under the SHA-256 of its secret.
CREATE TABLE credentials (
    hash TEXT COLLATE "C" PRIMARY KEY,
    kind TEXT COLLATE "C" NOT NULL,
    actor TEXT COLLATE "C" REFERENCES actors,
    detail TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT
);
CREATE INDEX credentials_by_actor ON credentials (actor);

CREATE TABLE boards (
    key TEXT COLLATE "C" PRIMARY KEY,
    record TEXT NOT NULL,
    -- No lease on the board ends before this uptime.
    next_deadline BIGINT
);

-- The other columns are derived from `record`, for the indexes.
CREATE TABLE tasks (
    board TEXT COLLATE "C" NOT NULL REFERENCES boards,
    number BIGINT NOT NULL,
    place TEXT COLLATE "C" NOT NULL,
    rank BIGINT NOT NULL,
    -- Set while it has an open slot. Whoever can claim one task of an audience can claim them all.
    audience BIGINT,
    deadline BIGINT,
    owner_to_move TEXT COLLATE "C",
    record TEXT NOT NULL,
    PRIMARY KEY (board, number)
);
CREATE INDEX tasks_by_column ON tasks (board, place, rank);
CREATE INDEX tasks_to_claim ON tasks (board, rank) WHERE audience IS NOT NULL;
CREATE INDEX tasks_by_audience ON tasks (board, audience, rank) WHERE audience IS NOT NULL;
CREATE INDEX tasks_by_deadline ON tasks (board, deadline) WHERE deadline IS NOT NULL;
CREATE INDEX tasks_by_owner ON tasks (board, owner_to_move, rank) WHERE owner_to_move IS NOT NULL;

-- A task's long texts and history.
CREATE TABLE parts (
    board TEXT COLLATE "C" NOT NULL,
    task BIGINT NOT NULL,
    shelf BIGINT NOT NULL,
    run BIGINT NOT NULL,
    number BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (board, task, shelf, run, number),
    FOREIGN KEY (board, task) REFERENCES tasks
);

-- From a task to its dependencies, subjects and reviews.
CREATE TABLE links (
    board TEXT COLLATE "C" NOT NULL,
    task BIGINT NOT NULL,
    kind BIGINT NOT NULL,
    target BIGINT NOT NULL,
    PRIMARY KEY (board, task, kind, target),
    FOREIGN KEY (board, task) REFERENCES tasks,
    FOREIGN KEY (board, target) REFERENCES tasks
);
CREATE INDEX links_by_target ON links (board, target, kind, task);

-- Keys under which a task is looked up: its revisions, and whom it waits for.
CREATE TABLE marks (
    board TEXT COLLATE "C" NOT NULL,
    mark TEXT COLLATE "C" NOT NULL,
    task BIGINT NOT NULL,
    PRIMARY KEY (board, mark, task),
    FOREIGN KEY (board, task) REFERENCES tasks
);

-- The search index. `rowid` holds the board's ordinal above the task's number.
CREATE TABLE task_words (
    rowid BIGINT PRIMARY KEY,
    words TSVECTOR NOT NULL
);
-- Every search reads all of the pending list.
CREATE INDEX task_words_by_word ON task_words USING gin (words) WITH (gin_pending_list_limit = 256);

CREATE TABLE artifacts (
    sha256 TEXT COLLATE "C" PRIMARY KEY,
    text TEXT NOT NULL
);

CREATE TABLE events (
    board TEXT COLLATE "C" NOT NULL REFERENCES boards,
    seq BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (board, seq)
);

-- First answers to writes that carried an Idempotency-Key.
CREATE TABLE replays (
    actor TEXT COLLATE "C" NOT NULL,
    key TEXT COLLATE "C" NOT NULL,
    request_hash TEXT NOT NULL,
    answer TEXT NOT NULL,
    at BIGINT NOT NULL,
    PRIMARY KEY (key, actor)
);
CREATE INDEX replays_by_age ON replays (at);

-- What a person typed into a form and has not sent yet.
CREATE TABLE drafts (
    actor TEXT COLLATE "C" NOT NULL REFERENCES actors,
    page TEXT COLLATE "C" NOT NULL,
    form TEXT COLLATE "C" NOT NULL,
    fields TEXT NOT NULL,
    at BIGINT NOT NULL,
    PRIMARY KEY (actor, page, form)
);

-- Each start of an agent's harness, numbered from 1.
CREATE TABLE wakes (
    actor TEXT COLLATE "C" NOT NULL REFERENCES actors,
    number BIGINT NOT NULL,
    at BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (actor, number)
);

CREATE INDEX wakes_by_age ON wakes (at);

-- At most one for each board. `due_at` is also the lease of the server that is delivering.
CREATE TABLE webhooks (
    board TEXT COLLATE "C" PRIMARY KEY REFERENCES boards,
    due_at BIGINT NOT NULL,
    record TEXT NOT NULL
);
