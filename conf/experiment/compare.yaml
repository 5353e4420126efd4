# Set the jobs of a sweep side by side.
run: lgm.experiments.compare.run
sweep: null  # the sweep's folder; null takes the latest under multirun/
band: null  # null takes the primary band
