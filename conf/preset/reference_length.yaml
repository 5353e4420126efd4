# @package _global_
# How the reference and the length of data move the result. A null length is all there is.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      preprocess.reference: average,recorded
      seconds: 20,40,null
