_target_: lgm.Coherence
trust: ${trust}
