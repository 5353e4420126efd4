# Fit every recording and compare the groups.
run: lgm.experiments.cohort.run
