_target_: lgm.ExtendedBIC
gamma: 0.5
