_target_: lgm.GraphicalLasso
selection: ${selection}
trust: ${trust}
device: ${device}
