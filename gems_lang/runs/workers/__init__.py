"""The processes that share a plan's work: this machine's, or a Dask cluster's."""
