"""The studies of the two papers. An experiment is a list of runs and a report."""
