# @package _global_
# The paper's four models by its literal (6): one spectral matrix, and a penalty on every entry of K.
# The paper gives no penalties. These are λ = 0.35 and λγ = 0.1, the fixed defaults scaled to one block.
defaults:
  - override /bands: broad
  - override /selection: fixed

spectrum:
  n_blocks: 1
selection:
  alpha: 0.1
  beta: 0.35
  penalize_diagonal: true
preprocess:
  reference: recorded
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      estimator: latent_glasso,glasso
      copula: ranks,none
