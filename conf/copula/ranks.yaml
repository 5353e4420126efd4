# The paper's copula: ranks of the filtered signals, whatever the data would choose.
_target_: lgm.GaussianCopula
order: last
