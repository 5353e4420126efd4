_target_: lgm.GaussianCopula
