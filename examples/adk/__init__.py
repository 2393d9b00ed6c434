"""Google ADK agents that report to Synapsee."""
