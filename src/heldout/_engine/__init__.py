"""The one place where models are fitted: jobs, the queue that runs them, and workers."""
