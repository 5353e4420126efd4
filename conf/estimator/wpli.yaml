_target_: lgm.WPLI
trust: ${trust}
