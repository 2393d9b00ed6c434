-- What a team says of its runs. Of the rows with one key, the one with the latest time counts, unless it is deleted.
-- A score may come before its run, and a session may be merged into another, so whose it is gets worked out on reading:
-- see store.ScoresWhere.
CREATE TABLE IF NOT EXISTS scores
(
    workspace   LowCardinality(String),
    -- A hash of the sender and the id.
    key         UInt64 CODEC(NONE),
    -- When it was given, in Unix nanoseconds. Of two rows with one time, the later insert counts.
    time        Int64 CODEC(ZSTD(1)),
    received    Int64 CODEC(ZSTD(1)),
    deleted     Bool CODEC(ZSTD(1)),
    id          String CODEC(ZSTD(1)),
    source      LowCardinality(String),
    author      LowCardinality(String),

    -- What the sender named, with the ids in hex. Each may be empty.
    session     String CODEC(ZSTD(1)),
    trace_id    String CODEC(ZSTD(1)),
    span_id     String CODEC(ZSTD(1)),
    -- The key of a unit or a trace. The score goes wherever that goes.
    anchor      UInt64 CODEC(ZSTD(1)),

    name        LowCardinality(String),
    kind        Enum8('number' = 1, 'boolean' = 2, 'text' = 3),
    -- A boolean is 0 or 1.
    number      Float64 CODEC(ZSTD(1)),
    -- The value, or the label of a number.
    text        String CODEC(ZSTD(1)),
    comment     String CODEC(ZSTD(1)),

    session_key UInt64 MATERIALIZED xxh3(session) CODEC(ZSTD(1))
)
ENGINE = {replicated}ReplacingMergeTree(time)
ORDER BY (workspace, key)
SETTINGS index_granularity = 1024;

-- The events that were stored before now, in pieces, and whether their scores have been read out.
CREATE TABLE IF NOT EXISTS score_backfill
(
    workspace LowCardinality(String),
    month     UInt32,
    sender    UInt8,
    traces    UInt64,
    done      UInt8
)
ENGINE = {replicated}ReplacingMergeTree(done)
ORDER BY (workspace, month, sender);

INSERT INTO score_backfill (workspace, month, sender, traces)
SELECT workspace, toYYYYMM(received) AS month, sender, uniq(trace_id) FROM events GROUP BY workspace, month, sender;
