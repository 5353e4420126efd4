_target_: lgm.GaussianCopula
order: auto  # or ranks first (before the filter and the reference), last (after them), or linear (no ranks)
# docs/method.md explains how these choose the order.
clear_gain: 0.05
max_distortion: 1.0
max_dominance: 16.0
max_sources: 2  # how many added sources may be set aside before ranks that come first
