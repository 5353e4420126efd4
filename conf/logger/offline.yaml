mode: offline
project: lgm
entity: null
name: null  # null names a run by its overrides
group: null  # null groups the runs of a sweep
tags: []
private: true  # false also logs subject identifiers, covariates, paths and the host name
