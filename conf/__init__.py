"""The Hydra configuration groups, installed as `lgm.conf`."""
