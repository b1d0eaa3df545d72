"""Shared autonomy: a copilot that seldom intervenes, and the pilots that it trains with.

`network`, `terms`, `replay`, `optimiser` and `learner` are the method, and know nothing of rovers.
"""
