"""Measures accuracy, speed against peers, and latency budgets."""
