"""Backbones, the texture head, calibration and thresholds."""
