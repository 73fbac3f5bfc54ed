"""Finished jobs kept on disk, so that an interrupted study goes on where it stopped."""
