"""Benchmarks of speed, memory, interval coverage and leak detection."""
