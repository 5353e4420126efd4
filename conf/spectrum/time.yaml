_target_: lgm.TimeDomain
segment_seconds: 2.0
