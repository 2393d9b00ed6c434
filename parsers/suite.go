package parsers

// The resource attributes that tie telemetry to an attempt at a suite's case.
const (
	SuiteAttribute   = "synapsee.suite"
	CaseAttribute    = "synapsee.case"
	AttemptAttribute = "synapsee.attempt"
	// CountedAttribute lets the run count as any other.
	CountedAttribute = "synapsee.counted"
)
