-- What a model sees of each labelled run (learn.Example). No model is stored: each process trains its own from these,
-- so a session that is deleted here is forgotten.
CREATE TABLE IF NOT EXISTS learning_examples
(
    workspace LowCardinality(String),
    session   String,
    -- The size of the session when it was read, and when the last of that was received.
    events    Int64,
    received  DateTime('UTC'),
    version   UInt8,
    terms     Array(UInt32) CODEC(Delta, ZSTD(1)),
    sizes     Array(Float32) CODEC(ZSTD(1)),
    calls     Array(UInt64) CODEC(ZSTD(1)),
    traits    Array(String) CODEC(ZSTD(1))
)
ENGINE = {replicated}ReplacingMergeTree
ORDER BY (workspace, session)
SETTINGS index_granularity = 256;

-- How each service's latest model does.
CREATE TABLE IF NOT EXISTS learning_models
(
    workspace    LowCardinality(String),
    service      String,
    -- Stands for the runs and labels that it was trained on.
    digest       UInt64,
    useful       Bool,
    auroc        Float64,
    steps_auroc  Float64,
    caught       Float64,
    false_alarms Float64,
    trained      DateTime64(6, 'UTC') DEFAULT now64(6)
)
ENGINE = {replicated}ReplacingMergeTree(trained)
ORDER BY (workspace, service);

-- Each session's risk, which counts while its service's model is useful.
CREATE TABLE IF NOT EXISTS risks
(
    workspace   LowCardinality(String),
    session     String CODEC(ZSTD(1)),
    session_key UInt64 MATERIALIZED xxh3(session) CODEC(NONE),
    service     LowCardinality(String),
    events      Int64 CODEC(ZSTD(1)),
    digest      UInt64 CODEC(ZSTD(1)),
    -- Below 0 for a session that could not be read.
    value       Float64 CODEC(ZSTD(1)),
    flagged     Bool CODEC(ZSTD(1)),
    peers       UInt8 CODEC(ZSTD(1)),
    -- The key of the passed session that is most like it, or 0.
    nearest     UInt64 CODEC(ZSTD(1)),
    -- For a run that the model was trained on, a number that those with a request alike share. Otherwise -1.
    task        Int32 CODEC(ZSTD(1)),
    written     DateTime64(6, 'UTC') DEFAULT now64(6) CODEC(ZSTD(1))
)
ENGINE = {replicated}ReplacingMergeTree(written)
ORDER BY (workspace, session_key)
SETTINGS index_granularity = 1024;
