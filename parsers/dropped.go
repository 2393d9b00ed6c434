package parsers

// ContentDropped is the resource attribute by which the decoder marks the events whose content it has dropped.
const ContentDropped = "synapsee.content_dropped"
