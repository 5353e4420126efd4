# Two sets of one recording's epochs, which `events` names, compared by permuting the trials.
run: lgm.experiments.contrast.run
