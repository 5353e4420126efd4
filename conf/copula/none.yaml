_target_: lgm.NoCopula
