"""Users' own functions, classes, files and `evaluate` modules, as systems and metrics."""
