_target_: lgm.AutoSelection
