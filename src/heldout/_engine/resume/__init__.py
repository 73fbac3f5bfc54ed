"""Finished fits kept on disk, so that a study that is resumed or extended fits only what is new."""
