"""Many jobs at once, on this machine or on a Dask cluster, with their results saved so that a rerun skips them."""
