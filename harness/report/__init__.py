"""The interactive report, and tables for papers."""
