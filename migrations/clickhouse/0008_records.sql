-- Performance records. A row never changes: the engine only folds an insert that was repeated.
CREATE TABLE IF NOT EXISTS records
(
    workspace      LowCardinality(String),
    -- The session's id at the time. That of a placeholder stays when the placeholder is retracted.
    session        String CODEC(ZSTD(1)),
    id             String CODEC(ZSTD(1)),
    created        DateTime64(6, 'UTC') CODEC(ZSTD(1)),
    -- Empty for a record of the whole session.
    trace_id       String CODEC(ZSTD(1)),
    automatic      Bool,
    -- How many events the session had, which tells whether it has grown since.
    session_events Int64 CODEC(T64, ZSTD(1)),

    runtime        LowCardinality(String),
    service        LowCardinality(String),
    user           LowCardinality(String),
    environment    LowCardinality(String),
    build          LowCardinality(String),
    attributes     Map(LowCardinality(String), LowCardinality(String)) CODEC(ZSTD(1)),
    agents         Array(LowCardinality(String)) CODEC(ZSTD(1)),
    -- Unix nanoseconds, by the events' own clocks.
    started        Int64 CODEC(ZSTD(1)),
    outcome        LowCardinality(String),
    -- -1 if no area could be checked.
    score          Int8 CODEC(ZSTD(1)),
    checked        Array(LowCardinality(String)) CODEC(ZSTD(1)),
    input_tokens   Int64 CODEC(T64, ZSTD(1)),
    output_tokens  Int64 CODEC(T64, ZSTD(1)),

    `findings.fingerprint` Array(LowCardinality(String)) CODEC(ZSTD(1)),
    `findings.area`        Array(LowCardinality(String)) CODEC(ZSTD(1)),
    `findings.severity`    Array(LowCardinality(String)) CODEC(ZSTD(1)),
    `findings.agent`       Array(LowCardinality(String)) CODEC(ZSTD(1)),
    `findings.title`       Array(LowCardinality(String)) CODEC(ZSTD(1)),

    -- With these a comparison of groups reads few bodies. trims has the tokens that each finding's trim would save, by fingerprint.
    goal           String CODEC(ZSTD(1)),
    model_calls    Int64 CODEC(T64, ZSTD(1)),
    cost_usd       Nullable(Float64) CODEC(ZSTD(1)),
    models         Array(LowCardinality(String)) CODEC(ZSTD(1)),
    trims          Map(LowCardinality(String), Int64) CODEC(ZSTD(1)),
    -- The whole record as JSON. Records of one agent are much alike, so they are compressed together here.
    body           String CODEC(ZSTD(3)),

    -- Of the records with one run_key, that with the highest run_rank stands for the session: see records.Runs.
    run_key        UInt64 MATERIALIZED xxh3(if(session = '', trace_id, session)) CODEC(NONE),
    run_rank       UInt64 MATERIALIZED bitShiftLeft(toUInt64(trace_id = ''), 62) + toUInt64(toUnixTimestamp64Micro(created)) CODEC(ZSTD(1)),
    INDEX by_id id TYPE bloom_filter(0.001) GRANULARITY 1
)
ENGINE = {replicated}ReplacingMergeTree
ORDER BY (workspace, session, id)
SETTINGS index_granularity = 256, index_granularity_bytes = 1048576, min_compress_block_size = 16384;

-- A record's evidence bundle, as JSON.
CREATE TABLE IF NOT EXISTS evidence
(
    workspace LowCardinality(String),
    session   String CODEC(ZSTD(1)),
    record    String CODEC(ZSTD(1)),
    created   DateTime64(6, 'UTC') CODEC(ZSTD(1)),
    body      String CODEC(ZSTD(3))
)
ENGINE = {replicated}ReplacingMergeTree
ORDER BY (workspace, session, record)
SETTINGS index_granularity = 256, index_granularity_bytes = 4194304;

-- Which process analyses quiet sessions, and how far it has come. The number is the insert's deduplication
-- token, so of two processes that claim the same turn only one succeeds. Workspace and session stay empty.
CREATE TABLE IF NOT EXISTS analysis_turns
(
    workspace LowCardinality(String),
    session   String,
    created   DateTime64(3, 'UTC') DEFAULT now64(3),
    number    UInt64,
    holder    String,
    -- Milliseconds from created until another process may take over.
    lease     Int64,
    -- Unix milliseconds. Every session that was last written by then has been dealt with.
    reached   Int64
)
ENGINE = {replicated}ReplacingMergeTree(number)
ORDER BY workspace
SETTINGS non_replicated_deduplication_window = 1000;

-- Tokens that analyses have used of a model: a row reserves them before a call, and another corrects it afterwards.
-- Workspace and session stay empty, so that deleting a session gives nothing back.
CREATE TABLE IF NOT EXISTS analysis_spend
(
    workspace LowCardinality(String),
    session   String,
    created   DateTime('UTC'),
    tokens    Int64
)
ENGINE = {replicated}MergeTree
ORDER BY created
TTL created + INTERVAL 7 DAY;
