CREATE TABLE runs (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    plan TEXT NOT NULL,
    status TEXT NOT NULL,
    started_at TEXT NOT NULL,
    ended_at TEXT,
    gate_passed INTEGER,
    origin BLOB NOT NULL,
    report BLOB
);

-- Never changed, but for `errored`. A row outlives its run while another run's outcome uses it.
CREATE TABLE recordings (
    key INTEGER PRIMARY KEY,  -- the run's number << 32, plus a count
    run_id TEXT NOT NULL,
    skill_name TEXT NOT NULL,
    case_name TEXT NOT NULL,
    runner TEXT NOT NULL,
    arm TEXT NOT NULL,
    repeat_index INTEGER NOT NULL,
    role TEXT NOT NULL,  -- agent, or the part that answered a question: judge, user or author
    fingerprint BLOB NOT NULL,
    agent_version TEXT NOT NULL,
    skill_version TEXT NOT NULL,
    requested_model TEXT NOT NULL,
    model TEXT NOT NULL,
    errored INTEGER NOT NULL,
    cost_usd REAL,
    latency_ms INTEGER NOT NULL,
    skills TEXT NOT NULL,  -- digests of blobs: the skill (or "-"), then its rivals
    trial BLOB NOT NULL,
    recording BLOB NOT NULL
);
CREATE INDEX recordings_by_fingerprint ON recordings (fingerprint, repeat_index);

CREATE TABLE outcomes (
    run INTEGER NOT NULL,
    skill_name TEXT NOT NULL,
    case_name TEXT NOT NULL,
    runner TEXT NOT NULL,
    arm TEXT NOT NULL,
    repeat_index INTEGER NOT NULL,
    recording INTEGER,
    status TEXT NOT NULL,  -- passed, failed, errored, ungraded, or pending with an empty outcome
    outcome BLOB NOT NULL,
    UNIQUE (run, skill_name, case_name, runner, arm, repeat_index)
);

CREATE TABLE grades (recording INTEGER NOT NULL, verdict TEXT NOT NULL, grade BLOB NOT NULL);

CREATE TABLE verdicts (run INTEGER NOT NULL, pair TEXT NOT NULL, verdict TEXT NOT NULL, UNIQUE (pair, run));

CREATE TABLE blobs (digest TEXT PRIMARY KEY, content BLOB NOT NULL);
