# No network between regions.
