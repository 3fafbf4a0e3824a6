"""Cached stages, their Prefect tasks, and the Dask and Spark engines."""
