-- Where Kafka's log ended when all of it had last passed the pipeline. Only the latest row counts.
CREATE TABLE IF NOT EXISTS kafka_checkpoint
(
    passed DateTime64(3, 'UTC'),
    -- JSON: each topic's id, and its partitions' end offsets.
    log    String
)
ENGINE = {replicated}ReplacingMergeTree(passed)
ORDER BY tuple();

-- The times that Kafka's log did not go on from a checkpoint. Status reports them.
CREATE TABLE IF NOT EXISTS kafka_losses
(
    after DateTime64(3, 'UTC'),
    found DateTime('UTC') DEFAULT now()
)
ENGINE = {replicated}ReplacingMergeTree
ORDER BY after;
