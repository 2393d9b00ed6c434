-- What the network needs of a run, a tool call or a message: its run's runtime, and a message's kind and receiver.
ALTER TABLE calls
    ADD COLUMN IF NOT EXISTS runtime      LowCardinality(String) CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS message_kind LowCardinality(String) CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS to_service   LowCardinality(String) CODEC(ZSTD(1));

-- has_network is false until the ingestor has written the unit's calls with the columns above.
ALTER TABLE units
    ADD COLUMN IF NOT EXISTS composition LowCardinality(String) CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS has_network Bool DEFAULT false CODEC(ZSTD(1));

-- The rest is package totals. All of it is derived from units and calls, and is made anew if it is lost.

-- Which batches count. The row with the highest generation is the state.
CREATE TABLE IF NOT EXISTS total_states
(
    workspace  LowCardinality(String),
    generation UInt64,
    -- JSON.
    body       String CODEC(ZSTD(1))
)
ENGINE = {replicated}ReplacingMergeTree(generation)
ORDER BY workspace
SETTINGS non_replicated_deduplication_window = 1000;

-- The units of each batch. In all the tables below, the hours are Unix seconds, and span a whole session.
CREATE TABLE IF NOT EXISTS total_units
(
    workspace   LowCardinality(String),
    batch       UInt64 CODEC(ZSTD(1)),
    first_hour  Int64 CODEC(ZSTD(1)),
    last_hour   Int64 CODEC(ZSTD(1)),
    session_key UInt64 CODEC(LZ4),
    unit_key    UInt64 CODEC(NONE),
    -- A hash that tells the unit's row from its earlier and later ones.
    version     UInt64 CODEC(NONE)
)
ENGINE = {replicated}MergeTree
ORDER BY (workspace, batch, first_hour, session_key)
SETTINGS index_granularity = 1024;

-- The entries of units.uses, added up. Every session is here twice: by the hour, and in the daily rows by the day.
CREATE TABLE IF NOT EXISTS usage_totals
(
    workspace        LowCardinality(String),
    batch            UInt64 CODEC(ZSTD(1)),
    daily            Bool CODEC(ZSTD(1)),
    first_hour       Int64 CODEC(ZSTD(1)),
    last_hour        Int64 CODEC(ZSTD(1)),
    hour             Int64 CODEC(ZSTD(1)),
    -- Model calls are here once more as 'person', with the user in place of where they were made and by which agent.
    kind             Enum8('agent' = 1, 'model' = 2, 'tool' = 3, 'person' = 4) CODEC(ZSTD(1)),
    user             LowCardinality(String) CODEC(ZSTD(1)),
    runtime          LowCardinality(String) CODEC(ZSTD(1)),
    service          LowCardinality(String) CODEC(ZSTD(1)),
    environment      LowCardinality(String) CODEC(ZSTD(1)),
    build            LowCardinality(String) CODEC(ZSTD(1)),
    agent_service    LowCardinality(String) CODEC(ZSTD(1)),
    agent            LowCardinality(String) CODEC(ZSTD(1)),
    name             LowCardinality(String) CODEC(ZSTD(1)),
    detail           LowCardinality(String) CODEC(ZSTD(1)),
    rate             LowCardinality(String) CODEC(ZSTD(1)),
    -- Calls with no token counts are priced apart.
    has_tokens       Bool CODEC(ZSTD(1)),
    count            Int64 CODEC(T64, ZSTD(1)),
    failures         Int64 CODEC(T64, ZSTD(1)),
    fresh            Int64 CODEC(T64, ZSTD(1)),
    cache_read       Int64 CODEC(T64, ZSTD(1)),
    cache_write      Int64 CODEC(T64, ZSTD(1)),
    output           Int64 CODEC(T64, ZSTD(1)),
    reasoning        Int64 CODEC(T64, ZSTD(1)),
    cost_nano_usd    Int64 CODEC(T64, ZSTD(1)),
    cache_write_hour Int64 CODEC(T64, ZSTD(1)),
    audio_fresh      Int64 CODEC(T64, ZSTD(1)),
    audio_cache_read Int64 CODEC(T64, ZSTD(1)),
    audio_output     Int64 CODEC(T64, ZSTD(1)),
    -- The buckets, and their counts.
    latency          Tuple(Array(UInt16), Array(Int64)) CODEC(ZSTD(1))
)
ENGINE = {replicated}MergeTree
ORDER BY (workspace, daily, kind, batch, agent_service, agent, name, hour)
SETTINGS index_granularity = 1024;

-- Runs, tool calls and messages, added up in the same way.
CREATE TABLE IF NOT EXISTS network_totals
(
    workspace  LowCardinality(String),
    batch      UInt64 CODEC(ZSTD(1)),
    daily      Bool CODEC(ZSTD(1)),
    first_hour Int64 CODEC(ZSTD(1)),
    last_hour  Int64 CODEC(ZSTD(1)),
    -- run, tool, or the kind of a message.
    step       LowCardinality(String) CODEC(ZSTD(1)),
    runtime    LowCardinality(String) CODEC(ZSTD(1)),
    service    LowCardinality(String) CODEC(ZSTD(1)),
    agent      LowCardinality(String) CODEC(ZSTD(1)),
    name       LowCardinality(String) CODEC(ZSTD(1)),
    to_service LowCardinality(String) CODEC(ZSTD(1)),
    count      Int64 CODEC(T64, ZSTD(1)),
    failures   Int64 CODEC(T64, ZSTD(1))
)
ENGINE = {replicated}MergeTree
ORDER BY (workspace, daily, batch, service, agent, step, name, first_hour)
SETTINGS index_granularity = 1024;

-- The sessions of two or more agents, counted by who took part and whose runs failed.
CREATE TABLE IF NOT EXISTS composition_totals
(
    workspace   LowCardinality(String),
    batch       UInt64 CODEC(ZSTD(1)),
    daily       Bool CODEC(ZSTD(1)),
    first_hour  Int64 CODEC(ZSTD(1)),
    last_hour   Int64 CODEC(ZSTD(1)),
    composition String CODEC(ZSTD(1)),
    -- Service and name.
    members     Array(Tuple(String, String)) CODEC(ZSTD(1)),
    -- Service, agent, runtime, and whether it failed.
    runs        Array(Tuple(String, String, String, Bool)) CODEC(ZSTD(1)),
    count       Int64 CODEC(T64, ZSTD(1))
)
ENGINE = {replicated}MergeTree
ORDER BY (workspace, daily, batch, members, first_hour)
SETTINGS index_granularity = 1024;
