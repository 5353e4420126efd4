"""Feature sets and classifiers."""
