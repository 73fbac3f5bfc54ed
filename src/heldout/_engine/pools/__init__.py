"""Where jobs run: this process, local processes, an executor, or a Dask cluster."""
