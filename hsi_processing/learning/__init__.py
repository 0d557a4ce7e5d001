"""Learners of classes or values. `learner.py` has the interface that they share."""
