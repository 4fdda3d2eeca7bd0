-- Times are milliseconds since 1970, in UTC. Every id is a `Key`, so two histories merge by union.

-- The part of a conversation that one agent or subagent had in one folder.
CREATE TABLE threads (
    id INTEGER PRIMARY KEY,
    conversation TEXT NOT NULL,
    subagent TEXT NOT NULL,
    subagent_type TEXT,
    folder TEXT NOT NULL,
    -- As git saw it when the thread was first read.
    repo TEXT
) STRICT;
CREATE INDEX threads_by_conversation ON threads (conversation);

CREATE TABLE requests (
    id INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    thread INTEGER NOT NULL,
    model TEXT NOT NULL,
    fast INTEGER NOT NULL,
    us_only INTEGER NOT NULL,
    is_reply INTEGER NOT NULL,
    -- The prompt's size, or 0 in a row that stands for several requests.
    prompt INTEGER NOT NULL,
    logged_usd REAL,
    -- For a reply with no request id: the key of its message id, and whether it is still unfinished.
    relay INTEGER,
    is_open INTEGER NOT NULL,
    input INTEGER NOT NULL,
    output INTEGER NOT NULL,
    write_5m INTEGER NOT NULL,
    write_1h INTEGER NOT NULL,
    read INTEGER NOT NULL,
    searches INTEGER NOT NULL
) STRICT;
CREATE INDEX requests_by_time ON requests (at);
CREATE INDEX relayed_requests ON requests (relay, prompt) WHERE relay IS NOT NULL;
CREATE INDEX open_requests ON requests (relay, thread) WHERE is_open;

-- Keys of requests that are counted under another key.
CREATE TABLE aliases (id INTEGER PRIMARY KEY) STRICT;

CREATE TABLE prompts (
    id INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    thread INTEGER NOT NULL,
    is_typed INTEGER NOT NULL
) STRICT;
CREATE INDEX prompts_by_time ON prompts (at);

-- The CLI's own running total for a conversation. A fork's includes its parent's.
CREATE TABLE bills (
    conversation TEXT NOT NULL,
    model TEXT NOT NULL,
    at INTEGER NOT NULL,
    usd REAL NOT NULL,
    input INTEGER NOT NULL,
    output INTEGER NOT NULL,
    write_5m INTEGER NOT NULL,
    write_1h INTEGER NOT NULL,
    read INTEGER NOT NULL,
    searches INTEGER NOT NULL,
    PRIMARY KEY (model, conversation)
) STRICT, WITHOUT ROWID;

-- Conversations that the director started.
CREATE TABLE jobs (
    conversation TEXT PRIMARY KEY,
    -- Planners and reviewers run in folders that git cannot trace to it.
    repo TEXT NOT NULL,
    run INTEGER NOT NULL,
    item TEXT,
    started INTEGER NOT NULL,
    ended INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- What an agent's own output said that one call used. Only what its log lacks goes into `requests`.
CREATE TABLE calls (
    id INTEGER PRIMARY KEY,
    conversation TEXT NOT NULL,
    thread INTEGER NOT NULL,
    model TEXT NOT NULL,
    at INTEGER NOT NULL,
    usd REAL,
    input INTEGER NOT NULL,
    output INTEGER NOT NULL,
    write_5m INTEGER NOT NULL,
    write_1h INTEGER NOT NULL,
    read INTEGER NOT NULL,
    searches INTEGER NOT NULL
) STRICT;
CREATE INDEX calls_by_conversation ON calls (conversation);

CREATE TABLE merges (
    run INTEGER NOT NULL,
    item TEXT NOT NULL,
    tier TEXT NOT NULL,
    at INTEGER NOT NULL,
    PRIMARY KEY (run, item)
) STRICT, WITHOUT ROWID;

-- Worktrees, remembered for after they are removed.
CREATE TABLE places (
    folder TEXT NOT NULL,
    repo TEXT NOT NULL,
    at INTEGER NOT NULL,
    PRIMARY KEY (folder, repo)
) STRICT, WITHOUT ROWID;

CREATE TABLE panel_calls (
    id INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    repo TEXT NOT NULL,
    expert TEXT NOT NULL,
    tokens INTEGER NOT NULL
) STRICT;

CREATE TABLE clears (
    id INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    repo TEXT NOT NULL,
    task TEXT NOT NULL,
    tokens INTEGER NOT NULL
) STRICT;

CREATE TABLE plan_readings (
    agent TEXT NOT NULL,
    span TEXT NOT NULL,
    at INTEGER NOT NULL,
    used REAL NOT NULL,
    resets_at INTEGER,
    PRIMARY KEY (agent, span, at)
) STRICT, WITHOUT ROWID;

-- The rest can be made again, and is not exported.

-- `requests` summed by quarter of an hour. Every zone's days and every block start on one.
CREATE TABLE quarters (
    start INTEGER NOT NULL,
    thread INTEGER NOT NULL,
    model TEXT NOT NULL,
    fast INTEGER NOT NULL,
    us_only INTEGER NOT NULL,
    is_logged INTEGER NOT NULL,
    logged_usd REAL,
    replies INTEGER NOT NULL,
    largest_prompt INTEGER NOT NULL,
    input INTEGER NOT NULL,
    output INTEGER NOT NULL,
    write_5m INTEGER NOT NULL,
    write_1h INTEGER NOT NULL,
    read INTEGER NOT NULL,
    searches INTEGER NOT NULL,
    PRIMARY KEY (start, thread, model, fast, us_only, is_logged)
) STRICT, WITHOUT ROWID;
CREATE INDEX quarters_by_thread ON quarters (thread);

CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    size INTEGER NOT NULL,
    modified_nanos INTEGER NOT NULL,
    bookmark TEXT NOT NULL
) STRICT;
