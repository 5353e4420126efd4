# New statistics and a new report from a finished run. It reads no recording and fits nothing.
run: lgm.experiments.evaluate.run
study: ???  # the folder of that run
