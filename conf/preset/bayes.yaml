# @package _global_
# Convex against Bayesian estimators, in the broad band, by held-out likelihood.
defaults:
  - override /bands: broad

held_out: true
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      estimator: latent_glasso,glasso,bayes_latent,bayes_factor
