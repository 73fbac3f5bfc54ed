"""Ablation: what each column or step of a model is worth."""
