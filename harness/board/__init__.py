"""Leaderboards: their form, and how they are assembled and written."""
