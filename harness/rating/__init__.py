"""Blind human studies."""
