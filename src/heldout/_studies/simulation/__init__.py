"""Measuring the ways of estimating risk on data whose truth is known."""
