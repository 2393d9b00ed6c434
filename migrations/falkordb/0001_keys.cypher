// Keys are hex text: FalkorDB finds a string five times as fast as a number.
// Runs, calls and messages have no index, which would cost more than writing them.
CREATE INDEX FOR (n:Agent) ON (n._key);
CREATE INDEX FOR (n:Tool) ON (n._key);
CREATE INDEX FOR (n:Session) ON (n._key);
CREATE INDEX FOR (n:Composition) ON (n._key);
CREATE INDEX FOR (n:_Unit) ON (n._key);
