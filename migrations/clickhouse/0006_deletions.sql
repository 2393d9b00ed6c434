-- What must never be stored again, by hashes alone. Package tombstone says what each kind stops.
CREATE TABLE IF NOT EXISTS tombstones
(
    workspace LowCardinality(String),
    key       UInt64 CODEC(Delta, ZSTD(1)),
    kind      Enum8('workspace' = 1, 'user' = 2, 'session' = 3, 'trace' = 4, 'event' = 5),
    -- The id in the table below.
    deletion  UInt64 CODEC(ZSTD(1)),
    -- A tombstone.Cutoff: Unix seconds in its upper half.
    cutoff    UInt64 CODEC(ZSTD(1)),
    expiry    Bool
)
ENGINE = {replicated}ReplacingMergeTree
ORDER BY (workspace, key, deletion)
SETTINGS index_granularity = 1024;

-- Each deletion and each round of retention, with how far it has come, so that any process can finish it.
CREATE TABLE IF NOT EXISTS deletions
(
    workspace LowCardinality(String),
    id        UInt64,
    cutoff    UInt64,
    expiry    Bool,
    -- 1: asked for. 2: hidden from readers. 3: gone from the disk.
    stage     UInt8,
    changed   DateTime('UTC')
)
ENGINE = {replicated}ReplacingMergeTree(stage)
ORDER BY (workspace, id);

-- One row for each field of settings.Settings that has been set, with its value as JSON.
CREATE TABLE IF NOT EXISTS workspace_settings
(
    workspace LowCardinality(String),
    name      String,
    value     String,
    -- Unix nanoseconds.
    changed   Int64
)
ENGINE = {replicated}ReplacingMergeTree(changed)
ORDER BY (workspace, name);
