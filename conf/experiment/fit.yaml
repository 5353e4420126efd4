# Fit recordings that have no groups.
run: lgm.experiments.fit.run
