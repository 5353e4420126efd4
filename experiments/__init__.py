"""The `lgm` command. It wires the steps of a study together and computes nothing."""
