_target_: lgm.RegionGraph
atlas: auto  # the finest that the montage resolves; or lobes, desikan, labels
lead_field: null  # the template head; see docs/regions.md for your own
trust: ${trust}
most_overlap: 0.5  # atlas=auto merges two regions whose patterns overlap by more
misplacement: 0.008  # how far the head may be wrong about a source's place, in metres
sensor_error: 0.1  # and about each sensor, against the size of a pattern
max_dimensions: 24  # the strongest spatial directions that are used
device: ${device}
