_target_: lgm.GaussianCopula
order: auto  # or ranks first (before the filter and the reference), last (after them), or linear (no ranks)
