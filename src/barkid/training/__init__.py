"""Training networks from scratch. The only part that needs PyTorch."""
