"""The model file and its runtime."""
