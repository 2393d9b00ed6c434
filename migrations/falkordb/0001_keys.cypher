// Keys are hex text: FalkorDB finds a string five times as fast as a number.
// Runs, calls and messages have no index, which would cost more than writing them.
CREATE INDEX FOR (n:Agent) ON (n._key);
CREATE INDEX FOR (n:Tool) ON (n._key);
CREATE INDEX FOR (n:Session) ON (n._key);
CREATE INDEX FOR (n:Composition) ON (n._key);
CREATE INDEX FOR (n:_Unit) ON (n._key);
// Only makes the label exist. A MERGE that is planned before its label exists finds nothing, even if another has run meanwhile.
CREATE INDEX FOR (n:_Graph) ON (n._unused);
