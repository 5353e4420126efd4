"""Whether a finding holds, and what geometry alone would give."""
