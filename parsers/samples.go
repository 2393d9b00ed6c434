package parsers

import "embed"

// Samples holds a few of the recordings, for the demo: <parser>/testdata/<case>/NNN.<signal>.pb.
//
//go:embed claudecode/testdata/with-traces/*.pb claudecode/testdata/background-nested/*.pb claudecode/testdata/errors/*.pb
//go:embed claudecode/testdata/mcp-tool/*.pb claudecode/testdata/resume/*.pb
//go:embed langgraph/testdata/supervisor-openinference/*.pb langgraph/testdata/swarm-openinference/*.pb langgraph/testdata/react-openinference/*.pb
//go:embed adk/testdata/transfer/*.pb adk/testdata/agent-tool/*.pb adk/testdata/sequential-parallel/*.pb
var Samples embed.FS
