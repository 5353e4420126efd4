# Two groups that differ in their true edge count, and not in their hidden count.
_target_: lgm.simulate.simulated_cohort
n_per_group: 12
seconds: 60.0
seed: 0
control_edges: 20
patient_edges: 12
marginals: skewed
