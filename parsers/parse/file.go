package parse

// What a tool call did to a file.
const (
	FileRead    = "read"
	FileWritten = "written"
	FileEdited  = "edited"
	FileNamed   = "named"
)

// FileUse is a tool call's dealing with one file. Its texts are empty, or cut short, where the telemetry is.
type FileUse struct {
	Path, Action string
	// Text is what was read or written. In an edit it takes the place of Replaced.
	Text, Replaced string
}
