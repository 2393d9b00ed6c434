-- The parts that were set aside because their files were damaged. Status reports them.
CREATE TABLE IF NOT EXISTS damaged_parts
(
    of_table  String,
    part      String,
    -- The rows that could not be read, or NULL if that is not known.
    lost_rows Nullable(UInt64),
    found     DateTime('UTC') DEFAULT now()
)
ENGINE = {replicated}ReplacingMergeTree
ORDER BY (of_table, part);
