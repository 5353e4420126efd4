# @package _global_
# One leaderboard of the estimators. Name your own list with estimator=a,b,c.
defaults:
  - override /experiment: benchmark
  - override /bands: broad

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      estimator: latent_glasso,glasso,bayes_latent,horseshoe,bayes_factor,partial_coherence,coherence,imcoh,wpli
