"""Whether a network has plainly not finished learning."""

LEAST_TRAINING_ACCURACY = 0.9
"""A cosine schedule flattens every curve, so the plain sign is error on the training photos."""


def has_converged(training_accuracy: float) -> bool:
    return training_accuracy >= LEAST_TRAINING_ACCURACY


def not_converged(runs: str) -> str:
    """The warning for a report."""
    return (
        f"Not converged: {runs}. A network that gets under {LEAST_TRAINING_ACCURACY:.0%} of its "
        "own training photos right has not shown what it can do. Train again in a new folder, "
        "with more epochs: --set epochs=N."
    )
