# @package _global_
# The rules that choose the penalties.
held_out: true
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      selection: auto,fixed,ebic,stability
