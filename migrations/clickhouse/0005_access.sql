-- Keys, by their SHA-256. A revoked row wins over any other and is never removed: one row here is what puts keys in force.
CREATE TABLE IF NOT EXISTS api_keys
(
    hash      String,
    workspace String,
    role      String,
    name      String,
    created   DateTime64(3, 'UTC'),
    creator   String,
    -- Unix milliseconds, or 0.
    revoked   UInt64
)
ENGINE = {replicated}ReplacingMergeTree(revoked)
ORDER BY hash;

-- Browsers that are signed in, by the SHA-256 of their cookie: either with a key, or as a user of the OIDC provider.
CREATE TABLE IF NOT EXISTS sign_ins
(
    hash     String,
    key_hash String,
    subject  String,
    name     String,
    groups   Array(String),
    expires  DateTime('UTC'),
    ended    UInt8
)
ENGINE = {replicated}ReplacingMergeTree(ended)
ORDER BY hash
TTL expires + INTERVAL 1 DAY
SETTINGS index_granularity = 256;

CREATE TABLE IF NOT EXISTS audit_log
(
    workspace     LowCardinality(String),
    -- Unix nanoseconds.
    time          Int64,
    actor         String,
    actor_id      String,
    action        LowCardinality(String),
    target        String,
    detail        String,
    address       String,
    forwarded_for String
)
ENGINE = {replicated}MergeTree
ORDER BY (workspace, time);
