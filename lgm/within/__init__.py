"""Questions about one person: two sets of trials, and a network over time."""
