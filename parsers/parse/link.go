package parse

// Link ties a model call to the one before it, where an event holds only what its prompt adds to that call's prompt
// and reply. The tools on offer stay the same unless it lists some, and a tool's message with no text stands for the
// result of the call with its CallID.
type Link struct {
	// ID is empty for a prompt that is whole. Follows is the ID of the call before, if there is one.
	ID, Follows string
	// NewSystem says that the first message is the system prompt, in place of the one before.
	NewSystem bool
	// Partial says that the model was given more than these events show.
	Partial bool
}
