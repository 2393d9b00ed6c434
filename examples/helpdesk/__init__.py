"""A help desk agent whose prompt has grown stale. docs/tutorial.md trims it."""
