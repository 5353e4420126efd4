_target_: lgm.ImaginaryCoherence
trust: ${trust}
