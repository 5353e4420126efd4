_target_: lgm.evaluation.Design
by: null  # group or condition; null takes whichever varies
groups: null  # those to compare, as first minus second; null takes all
condition: null  # use only the recordings made in this condition
group: null  # use only the recordings of this group, where conditions are compared
average: false  # average a person's recordings over conditions, rather than refuse them
covariates: []  # columns to adjust for
scores: []  # columns to correlate with
primary_band: null  # null takes broad, or else the first band
primary_measure: n_edges
features: [sparsity, network, regions, band_power, coherence, tangent, quality]
checks: true  # ask of each finding whether it holds
null_recordings: 12  # in the dipole null; 0 for none
n_permutations: 999
level: 0.05
seed: 0
