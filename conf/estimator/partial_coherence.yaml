_target_: lgm.PartialCoherence
trust: ${trust}
