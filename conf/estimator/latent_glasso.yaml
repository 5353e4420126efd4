_target_: lgm.LatentGraphicalLasso
selection: ${selection}
trust: ${trust}
device: ${device}
