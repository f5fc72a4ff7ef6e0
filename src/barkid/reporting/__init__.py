"""Metrics, and one kind of report for every command that scores a model."""
