"""Words for systems, one normal form for metrics, and the way back to ordinary text."""
