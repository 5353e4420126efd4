# @package _global_
# The paper's four models.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      estimator: latent_glasso,glasso
      copula: gaussian,none
