"""Outputs made elsewhere: reading them as people have them, and keeping them."""
