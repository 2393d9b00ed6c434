-- What comparisons and verification need to know of a run. The defaults serve the records of release 1: they are
-- worked out from the body on reading, until the mutation below has stored them.
ALTER TABLE records
    -- The rules that were applied, with their versions, as a JSON object. Few runs differ in that, so a row costs
    -- one index into the dictionary. It is empty in the records of release 1, and only in those.
    ADD COLUMN IF NOT EXISTS rules LowCardinality(String) CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS analysis_version LowCardinality(String) DEFAULT '1' CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS prompt_version LowCardinality(String)
        DEFAULT JSONExtractString(body, 'provenance', 'prompt_version') CODEC(ZSTD(1)),
    -- An error ended the run.
    ADD COLUMN IF NOT EXISTS crashed Bool
        DEFAULT outcome = 'failed' AND match(JSONExtractString(body, 'reconstruction', 'outcome', 'reason'),
            '^The last step, a call of |^The run of .* ended with an error') CODEC(ZSTD(1)),
    -- The time in which something was under way, or 0 if that is not known. Release 1 kept only the start and the
    -- end, between which a conversation also waits for its user.
    ADD COLUMN IF NOT EXISTS busy_ms Int64
        DEFAULT if(JSONExtractInt(body, 'reconstruction', 'requests') > 1 OR JSONLength(body, 'provenance', 'traces') > 1, 0,
            greatest(0, toUnixTimestamp64Milli(parseDateTime64BestEffortOrZero(JSONExtractString(body, 'provenance', 'end'), 3))
                - intDiv(started, 1000000))) CODEC(T64, ZSTD(1)),
    ADD COLUMN IF NOT EXISTS tool_calls Map(LowCardinality(String), Int64)
        DEFAULT arrayReduce('sumMap', arrayMap(t -> map(JSONExtractString(t, 'tool'), JSONExtractInt(t, 'calls')),
            JSONExtractArrayRaw(body, 'reconstruction', 'tools'))) CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS tool_failures Map(LowCardinality(String), Int64)
        DEFAULT arrayReduce('sumMap', arrayMap(t -> map(JSONExtractString(t, 'tool'), JSONExtractInt(t, 'failures')),
            JSONExtractArrayRaw(body, 'reconstruction', 'tools'))) CODEC(ZSTD(1)),
    -- The rule of each of `findings`.
    ADD COLUMN IF NOT EXISTS finding_rules Array(LowCardinality(String))
        DEFAULT arrayMap(f -> JSONExtractString(f, 'rule'), JSONExtractArrayRaw(body, 'findings')) CODEC(ZSTD(1)),
    -- The findings that are shown within another, their cause.
    ADD COLUMN IF NOT EXISTS `consequences.fingerprint` Array(LowCardinality(String)) CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS `consequences.area` Array(LowCardinality(String)) CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS `consequences.severity` Array(LowCardinality(String)) CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS `consequences.agent` Array(LowCardinality(String)) CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS `consequences.title` Array(LowCardinality(String)) CODEC(ZSTD(1)),
    ADD COLUMN IF NOT EXISTS `consequences.rule` Array(LowCardinality(String)) CODEC(ZSTD(1));

ALTER TABLE records
    MATERIALIZE COLUMN prompt_version, MATERIALIZE COLUMN crashed, MATERIALIZE COLUMN busy_ms,
    MATERIALIZE COLUMN tool_calls, MATERIALIZE COLUMN tool_failures, MATERIALIZE COLUMN finding_rules;

-- A problem is now a fingerprint within a service. Each mark of release 1, which has no service, is copied to the
-- services that have its fingerprint. One that has no copy holds for any service.
ALTER TABLE problem_marks
    ADD COLUMN IF NOT EXISTS service String,
    MODIFY ORDER BY (workspace, fingerprint, marked, service);

INSERT INTO problem_marks (workspace, fingerprint, marked, status, build, note, author, service)
SELECT workspace, fingerprint, marked, status, build, note, author, seen.service
FROM (SELECT * EXCEPT service FROM problem_marks WHERE service = '') AS marks
JOIN (SELECT DISTINCT workspace, arrayJoin(findings.fingerprint) AS fingerprint, service FROM records) AS seen
USING (workspace, fingerprint);
