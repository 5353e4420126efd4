# Save the dashboard to the W&B project logger.entity/logger.project. Needs logger=online.
run: lgm.experiments.workspace.run
name: lgm
