"""LangGraph agents that report to Synapsee."""
