_target_: lgm.GraphicalLasso
selection: ${selection}
trust: ${trust}
tol: 1.0e-6  # the duality gap of every convex solve
device: ${device}
