"""The modelling tools that systems and judges share. They share code, never fitted weights."""
