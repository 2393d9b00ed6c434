-- Where a running replay has put each event, so that it can tell those that moved without holding them all in memory.
-- It drops its partition when it ends; the TTL clears up after one that was killed.
CREATE TABLE IF NOT EXISTS replayed
(
    run       UInt64 CODEC(ZSTD(1)),
    event_key UInt64 CODEC(NONE),
    unit_key  UInt64 CODEC(ZSTD(1)),
    written   DateTime('UTC') DEFAULT now() CODEC(ZSTD(1))
)
ENGINE = {replicated}MergeTree
PARTITION BY run
ORDER BY event_key
TTL written + INTERVAL 7 DAY
SETTINGS ttl_only_drop_parts = 1;
