-- A row for each run, model call, tool call, retrieval and message, with no payloads. Of the rows with one key, the one
-- with the highest revision counts, unless it is retracted: read with FINAL. Who and where is in the unit's row of units.
CREATE TABLE IF NOT EXISTS calls
(
    workspace     LowCardinality(String),
    unit_key      UInt64 CODEC(ZSTD(1)),
    -- A unit that is a session also has a row for each trace, and for each turn: a top-level run with all below it.
    kind          Enum8('run' = 1, 'model' = 2, 'tool' = 3, 'retrieval' = 4, 'message' = 5, 'turn' = 6, 'trace' = 7) CODEC(ZSTD(1)),
    -- Unix nanoseconds, by the events' own clocks.
    started       Int64 CODEC(Delta, ZSTD(1)),
    span_id       UInt64 CODEC(ZSTD(1)),
    -- Tells apart the runs, and the messages, that one span stands for.
    tag           UInt16 CODEC(ZSTD(1)),
    revision      UInt64 CODEC(ZSTD(1)),
    retracted     UInt8 CODEC(ZSTD(1)),

    session       String CODEC(ZSTD(1)),
    trace_id      FixedString(16) CODEC(ZSTD(1)),
    service       LowCardinality(String) CODEC(ZSTD(1)),
    agent         LowCardinality(String) CODEC(ZSTD(1)),
    -- The run's agent, the model, the tool, or the agent that a message is sent to.
    name          LowCardinality(String) CODEC(ZSTD(1)),
    duration      Int64 CODEC(T64, ZSTD(1)),
    failed        Bool CODEC(ZSTD(1)),
    fresh         Int64 CODEC(T64, ZSTD(1)),
    cache_read    Int64 CODEC(T64, ZSTD(1)),
    cache_write   Int64 CODEC(T64, ZSTD(1)),
    output        Int64 CODEC(T64, ZSTD(1)),
    reasoning     Int64 CODEC(T64, ZSTD(1)),
    -- The runtime's own figure, if costed. Other calls are priced on reading.
    costed        Bool CODEC(ZSTD(1)),
    cost_nano_usd Int64 CODEC(T64, ZSTD(1)),
    -- What a turn or a trace covers, in one value (store.codec).
    extent        String CODEC(ZSTD(1))
)
ENGINE = {replicated}ReplacingMergeTree(revision, retracted)
ORDER BY (workspace, unit_key, kind, started, span_id, tag)
SETTINGS index_granularity = 1024, merge_selector_base = 16;

-- False until the ingestor has written the unit's calls. A unit whose events expired before that never gets them.
ALTER TABLE units ADD COLUMN IF NOT EXISTS has_calls Bool DEFAULT false CODEC(ZSTD(1));

-- When the last evaluation of the unit ended, which may be long after the column ended. 0 if there is none.
ALTER TABLE units ADD COLUMN IF NOT EXISTS evaluated Int64 DEFAULT 0 CODEC(ZSTD(1));
