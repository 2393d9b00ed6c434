-- What people have said of problems. All else about a problem is derived from the records.
CREATE TABLE IF NOT EXISTS problem_marks
(
    workspace   LowCardinality(String),
    fingerprint String,
    -- Unix nanoseconds.
    marked      Int64,
    status      LowCardinality(String),
    build       String,
    note        String,
    author      String
)
ENGINE = {replicated}ReplacingMergeTree
ORDER BY (workspace, fingerprint, marked);

-- An alert never changes.
CREATE TABLE IF NOT EXISTS alerts
(
    workspace LowCardinality(String),
    id        String,
    body      String,
    -- These two are secrets. Each message needs them, so they cannot be hashed.
    url       String,
    secret    String
)
ENGINE = {replicated}ReplacingMergeTree
ORDER BY (workspace, id);

-- What alerts have to send. Of a delivery's rows the one with the highest step counts. A process claims an attempt by
-- inserting the next step under a deduplication token, so of two that try only one succeeds.
CREATE TABLE IF NOT EXISTS alert_deliveries
(
    workspace LowCardinality(String),
    -- Empty unless the event is about one session.
    session   String,
    alert     String,
    id        String,
    step      UInt32,
    holder    String,
    state     LowCardinality(String),
    attempts  UInt8,
    created   DateTime64(3, 'UTC'),
    due       DateTime64(3, 'UTC'),
    -- Unix milliseconds. The receiver asked to be sent nothing until then.
    resume    Int64,
    error     String,
    event     String CODEC(ZSTD(1))
)
ENGINE = {replicated}ReplacingMergeTree(step)
ORDER BY (workspace, alert, id)
TTL toDateTime(created) + INTERVAL 30 DAY
SETTINGS non_replicated_deduplication_window = 1000;
