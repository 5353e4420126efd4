"""From spectra to networks: the protocol, and the built-in estimators."""
