"""A refunds agent that skips a manager's approval. docs/tutorial.md makes that a regression test."""
